package test.puppet;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** As is usual with this SDK, the status has no observedGeneration. */
@Group("java.puppet.test")
@Version("v1")
public class Widget extends CustomResource<Widget.Spec, Widget.Status> implements Namespaced {
  public record Spec(String value, String hangIn) {}

  public record Status(String value) {}
}
