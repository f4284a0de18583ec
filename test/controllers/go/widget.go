package main

import (
	"context"
	"encoding/json"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// widgets copies spec.value to the status. It hangs on an object whose spec.hangIn names this pod.
type widgets struct{ client.Client }

func setUpWidgets(manager ctrl.Manager) error {
	builder := ctrl.NewControllerManagedBy(manager).For(newObject())
	if *secrets == "watch" {
		builder = builder.Owns(&corev1.Secret{})
	}
	return builder.Complete(widgets{manager.GetClient()})
}

func patchStatus(ctx context.Context, c client.Client, object client.Object, status map[string]any) error {
	body, err := json.Marshal(map[string]any{"status": status})
	if err != nil {
		return err
	}
	return c.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, body))
}

func callThatNeverReturns() {
	select {}
}

func (w widgets) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	widget := newObject()
	if err := w.Get(ctx, request.NamespacedName, widget); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	spec, _, _ := unstructured.NestedMap(widget.Object, "spec")
	if pod, _ := os.Hostname(); spec["hangIn"] == pod {
		callThatNeverReturns()
	}
	if *secrets == "read" && spec["secret"] != nil {
		// A cached read starts an informer and waits for it: for ever, if the list is forbidden.
		if err := w.Get(ctx, request.NamespacedName, &corev1.Secret{}); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, err
		}
	}
	status := map[string]any{"observedGeneration": widget.GetGeneration(), "value": spec["value"]}
	return ctrl.Result{}, patchStatus(ctx, w.Client, widget, status)
}
