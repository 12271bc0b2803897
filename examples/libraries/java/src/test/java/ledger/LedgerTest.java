package ledger;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LedgerTest {
    private Ledger ledger;

    @BeforeEach
    void openAccounts() {
        ledger = new Ledger(Fee.percent(2).atLeast(Money.of("0.30")));
        ledger.open("shop", "0.00");
        ledger.open("wallet", "50.00");
    }

    @Test
    void transfersKeepTheTotal() {
        ledger.transfer("wallet", "shop", Money.of("20.00"));
        assertEquals(Money.of("0.40"), ledger.find("fees").balance());
        assertEquals(Money.of("50.00"), ledger.total());
    }

    @Test
    void refusesToOverdraw() {
        assertThrows(LedgerException.class, () -> ledger.transfer("wallet", "shop", Money.of("50.00")));
    }

    @Test
    void creditGoesBelowZero() {
        Account card = ledger.open(new Account.Credit("card", Money.of("100.00")));
        ledger.transfer("card", "shop", Money.of("5.00"));
        assertTrue(card.balance().isNegative());
    }

    @Test
    void namesAMissingAccount() {
        assertEquals(
                "no such account: bank",
                assertThrows(LedgerException.class, () -> ledger.find("bank")).getMessage());
    }

    @Test
    void listsTheRichestFirst() {
        assertEquals("wallet 50.00\nfees 0.00\nshop 0.00", ledger.statement());
    }
}
