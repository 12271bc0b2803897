package till;

import org.testng.annotations.*;

public class TaxTest {
  @DataProvider(name = "amounts")
  Object[][] provide() {
    return new Object[][] {{100}, {new Price(200).cents()}};
  }

  @AfterMethod
  void tidy() {
    new Till().line();
  }

  @Test(dataProvider = "amounts")
  public void fifth(int cents) {
    assert Tax.on(cents) == cents / 5;
  }
}
