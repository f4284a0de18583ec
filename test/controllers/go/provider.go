package main

import (
	"context"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// The lost wake-up of cluster-api-operator 0.19 takes two controllers. The installer sets Ready=False whenever a
// process first meets a provider. The health check would set it back, but it drops create events, and after a
// restart those are the only events of a Deployment that already runs.
func setUpProviders(manager ctrl.Manager) error {
	err := ctrl.NewControllerManagedBy(manager).For(newObject()).Complete(&installer{Client: manager.GetClient()})
	if err != nil {
		return err
	}
	withoutCreates := predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }}
	return ctrl.NewControllerManagedBy(manager).
		For(&appsv1.Deployment{}).
		WithEventFilter(withoutCreates).
		Complete(healthCheck{manager.GetClient()})
}

func setReady(ctx context.Context, c client.Client, provider *unstructured.Unstructured, status, reason string) error {
	ready := map[string]any{"type": "Ready", "status": status, "reason": reason, "lastTransitionTime": metav1.NowMicro()}
	return patchStatus(ctx, c, provider, map[string]any{
		"observedGeneration": provider.GetGeneration(),
		"conditions":         []any{ready},
	})
}

type installer struct {
	client.Client
	installed sync.Map
}

// No replicas: it becomes Available like any other, and costs no pod.
func deploymentFor(provider *unstructured.Unstructured) *appsv1.Deployment {
	labels := map[string]string{"provider": provider.GetName()}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Name:            provider.GetName(),
			Namespace:       provider.GetNamespace(),
			Labels:          labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(provider, provider.GroupVersionKind())},
		},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "localhost/unused"}}},
			},
		},
	}
}

func (i *installer) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	provider := newObject()
	if err := i.Get(ctx, request.NamespacedName, provider); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if _, done := i.installed.Load(provider.GetUID()); done {
		return ctrl.Result{}, patchStatus(ctx, i.Client, provider, map[string]any{"observedGeneration": provider.GetGeneration()})
	}
	if err := setReady(ctx, i.Client, provider, "False", "WaitingForDeployment"); err != nil {
		return ctrl.Result{}, err
	}
	if err := i.Create(ctx, deploymentFor(provider)); client.IgnoreAlreadyExists(err) != nil {
		return ctrl.Result{}, err
	}
	i.installed.Store(provider.GetUID(), true)
	return ctrl.Result{}, nil
}

type healthCheck struct{ client.Client }

func (h healthCheck) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	deployment, provider := &appsv1.Deployment{}, newObject()
	if err := h.Get(ctx, request.NamespacedName, deployment); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := h.Get(ctx, request.NamespacedName, provider); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentAvailable {
			return ctrl.Result{}, setReady(ctx, h.Client, provider, string(condition.Status), condition.Reason)
		}
	}
	return ctrl.Result{}, nil
}
