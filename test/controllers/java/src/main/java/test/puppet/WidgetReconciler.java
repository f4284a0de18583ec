package test.puppet;

import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import java.util.concurrent.CountDownLatch;

/** Copies spec.value to the status. Hangs on an object whose spec.hangIn names this pod. */
@ControllerConfiguration
public class WidgetReconciler implements Reconciler<Widget> {
  @Override
  public UpdateControl<Widget> reconcile(Widget widget, Context<Widget> context) throws InterruptedException {
    if (System.getenv("HOSTNAME").equals(widget.getSpec().hangIn())) {
      callThatNeverReturns();
    }
    var answer = new Widget();
    answer.getMetadata().setName(widget.getMetadata().getName());
    answer.getMetadata().setNamespace(widget.getMetadata().getNamespace());
    answer.setStatus(new Widget.Status(widget.getSpec().value()));
    return UpdateControl.patchStatus(answer);
  }

  private static void callThatNeverReturns() throws InterruptedException {
    new CountDownLatch(1).await();
  }
}
