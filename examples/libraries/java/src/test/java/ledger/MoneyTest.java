package ledger;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MoneyTest {
    @ParameterizedTest
    @CsvSource({"1205, 12.05", "-50, -0.50"})
    void printsTwoDecimals(long cents, String text) {
        assertEquals(text, Money.of(cents).toString());
    }

    @Test
    void splitsWithoutLosingACent() {
        assertEquals(List.of(Money.of(34), Money.of(33), Money.of(33)), Money.of("1.00").split(3));
    }

    @Test
    void refusesOtherText() {
        LedgerException error = assertThrows(LedgerException.class, () -> Money.of("ten"));
        assertEquals("not an amount: ten", error.getMessage());
    }
}
