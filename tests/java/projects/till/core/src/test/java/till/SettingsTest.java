package till;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class SettingsTest {
  @Test
  void property() {
    assertEquals("EUR", System.getProperty("till.currency"));
  }

  @Test
  void coverage() throws Exception {
    Class.forName("org.jacoco.agent.rt.RT").getMethod("getAgent").invoke(null);
  }

  @Test
  void line() {
    assertEquals(24, new Till().line());
  }

  @Test
  void random() {
    new Till().add(new java.util.Random().nextInt());
  }

  @Test
  void process() throws Exception {
    new ProcessBuilder("true").start().waitFor();
  }
}
