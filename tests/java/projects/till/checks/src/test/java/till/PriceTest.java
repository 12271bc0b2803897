package till;

import static org.junit.Assert.assertEquals;

import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

@RunWith(Parameterized.class)
public class PriceTest {
  @Parameterized.Parameter public int cents;

  @Parameterized.Parameters(name = "{0} cents")
  public static Object[] prices() {
    return new Object[] {2, 3};
  }

  @Test
  public void doubles() {
    assertEquals(4, new Price(cents).doubled());
  }
}
