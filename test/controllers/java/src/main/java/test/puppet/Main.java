package test.puppet;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.javaoperatorsdk.operator.Operator;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;

public class Main {
  public static void main(String[] args) throws IOException {
    var operator = new Operator();
    operator.register(new WidgetReconciler(), settings -> settings.settingNamespace(System.getenv("NAMESPACE")));
    operator.start();

    var server = HttpServer.create(new InetSocketAddress(8080), 0);
    server.createContext("/threads", Main::dumpThreads);
    server.start();
  }

  private static void dumpThreads(HttpExchange exchange) throws IOException {
    exchange.sendResponseHeaders(200, 0);
    try (var out = new PrintStream(exchange.getResponseBody())) {
      Thread.getAllStackTraces().forEach((thread, frames) -> {
        out.println(thread.getName() + " " + thread.getState());
        for (var frame : frames) {
          out.println("\tat " + frame);
        }
      });
    }
  }
}
