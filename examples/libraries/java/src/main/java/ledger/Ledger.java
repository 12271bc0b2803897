package ledger;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

public class Ledger {
    private final List<Account> accounts = new ArrayList<>();
    private final Account fees = open(new Account("fees"));
    private final Fee fee;

    public Ledger() {
        this(Fee.NONE);
    }

    public Ledger(Fee fee) {
        this.fee = fee;
    }

    public final Account open(Account account) {
        accounts.add(account);
        return account;
    }

    public Account open(String name, String balance) {
        Account account = open(new Account(name));
        account.deposit(Money.of(balance));
        return account;
    }

    public Account find(String name) {
        return accounts.stream()
                .filter(account -> account.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new LedgerException("no such account", name));
    }

    public void transfer(String from, String to, Money amount) {
        Account receiver = find(to);
        Money charge = fee.on(amount);
        find(from).withdraw(amount.plus(charge));
        receiver.deposit(amount);
        fees.deposit(charge);
    }

    public Money total() {
        return accounts.stream().map(Account::balance).reduce(Money.ZERO, Money::plus);
    }

    /** One line for each account, the richest first. */
    public String statement() {
        return accounts.stream()
                .sorted(Comparator.comparing(Account::balance).reversed())
                .map(Ledger::line)
                .collect(Collectors.joining("\n"));
    }

    private static String line(Account account) {
        return account.name() + " " + account.balance();
    }
}
