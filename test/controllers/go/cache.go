package main

import (
	"context"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// setUpCache only keeps the kind in the stock cache, which is the baseline for the operator's memory use.
func setUpCache(m ctrl.Manager) error {
	return m.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if _, err := m.GetCache().GetInformer(ctx, newObject()); err != nil {
			return err
		}
		fmt.Println("cache synced")
		<-ctx.Done()
		return nil
	}))
}
