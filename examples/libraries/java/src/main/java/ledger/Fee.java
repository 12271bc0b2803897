package ledger;

/** What a transfer costs its sender. */
public interface Fee {
    Fee NONE = amount -> Money.ZERO;

    Money on(Money amount);

    static Fee flat(Money charge) {
        return amount -> charge;
    }

    static Fee percent(int rate) {
        return amount -> amount.percent(rate);
    }

    default Fee atLeast(Money floor) {
        return amount -> {
            Money charge = on(amount);
            return charge.compareTo(floor) < 0 ? floor : charge;
        };
    }
}
