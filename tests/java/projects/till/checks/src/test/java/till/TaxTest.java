package till;

import org.testng.annotations.*;

public class TaxTest {
  @DataProvider(name = "amounts", parallel = true)
  Object[][] provide() {
    return new Object[][] {{100}, {new Price(200).cents()}};
  }

  @AfterMethod
  void tidy() {
    new Till().line();
  }

  @Test(dataProvider = "amounts")
  public void fifth(int cents) throws InterruptedException {
    Thread.sleep(50); // Long enough for cases that run side by side to meet.
    assert Tax.on(cents) == cents / 5;
  }
}
