package ledger;

public class LedgerException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public LedgerException(String problem, Object subject) {
        super(problem + ": " + subject);
    }
}
