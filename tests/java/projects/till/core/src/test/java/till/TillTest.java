package till;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.Mockito.*;

import java.util.stream.Stream;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.*;

class TillTest {
  private Till till;

  @BeforeAll
  static void open() {
    new Price(0);
  }

  @BeforeEach
  void empty() {
    till = new Till();
  }

  @AfterAll
  static void close() {
    new Till().line();
  }

  static Stream<Arguments> totals() {
    return Stream.of(Arguments.of(10, "12"), Arguments.of(new Price(100).doubled(), "190"), Arguments.of(50, "60"));
  }

  @ParameterizedTest
  @MethodSource("totals")
  void total(int cents, String expected) {
    assertEquals(expected, "" + till.add(cents).total());
  }

  @Test
  void mocks() {
    Price mocked = mock(Price.class);
    when(mocked.cents()).thenAnswer(call -> 7);
    assertEquals(7, mocked.cents());
    assertEquals(6, spy(new Price(3)).doubled());
  }

  @Test
  @Tag("slow")
  void slow() {}

  @Test
  @Disabled
  void disabled() {}

  @TestFactory
  Stream<DynamicTest> made() {
    return Stream.of(1, 2).map(cents -> DynamicTest.dynamicTest("adds", () -> till.add(cents)));
  }

  @Nested
  class Printing {
    @Test
    void item() {
      assertEquals("Item(name=tea, price=3 cents)", new Item("tea", new Price(3)).toString());
    }
  }
}
