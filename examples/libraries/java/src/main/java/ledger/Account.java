package ledger;

public class Account {
    private final String name;
    private Money balance = Money.ZERO;

    public Account(String name) {
        this.name = name;
    }

    public String name() {
        return name;
    }

    public Money balance() {
        return balance;
    }

    public void deposit(Money amount) {
        balance = balance.plus(amount);
    }

    public void withdraw(Money amount) {
        Money left = balance.minus(amount);
        if (!allows(left)) {
            throw new LedgerException("overdrawn", name());
        }
        balance = left;
    }

    protected boolean allows(Money left) {
        return !left.isNegative();
    }

    /** An account that may go below zero, up to a limit. */
    public static class Credit extends Account {
        private final Money limit;

        public Credit(String name, Money limit) {
            super(name);
            this.limit = limit;
        }

        @Override
        protected boolean allows(Money left) {
            return super.allows(left.plus(limit));
        }
    }
}
