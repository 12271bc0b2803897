package ledger;

import java.util.ArrayList;
import java.util.List;

/** An amount in cents. */
public final class Money implements Comparable<Money> {
    public static final Money ZERO = new Money(0);

    private final long cents;

    private Money(long cents) {
        this.cents = cents;
    }

    public static Money of(long cents) {
        return cents == 0 ? ZERO : new Money(cents);
    }

    /** Reads an amount such as {@code -12.50}. */
    public static Money of(String text) {
        if (!text.matches("-?\\d+\\.\\d\\d")) {
            throw new LedgerException("not an amount", text);
        }
        return of(Long.parseLong(text.replace(".", "")));
    }

    public Money plus(Money other) {
        return of(cents + other.cents);
    }

    public Money minus(Money other) {
        return plus(other.negate());
    }

    public Money negate() {
        return of(-cents);
    }

    public Money percent(int rate) {
        return of(Math.round(cents * rate / 100.0));
    }

    public boolean isNegative() {
        return compareTo(ZERO) < 0;
    }

    /** Shares that add up to this amount. The first ones take the odd cents. */
    public List<Money> split(int ways) {
        List<Money> shares = new ArrayList<>();
        for (int index = 0; index < ways; index++) {
            shares.add(of(cents / ways + (index < cents % ways ? 1 : 0)));
        }
        return shares;
    }

    @Override
    public int compareTo(Money other) {
        return Long.compare(cents, other.cents);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Money money && money.cents == cents;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(cents);
    }

    @Override
    public String toString() {
        return isNegative() ? "-" + negate() : cents / 100 + "." + cents % 100 / 10 + cents % 10;
    }
}
