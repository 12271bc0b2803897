package till;

public final class Price {
  private final int cents;

  public Price(int cents) {
    this.cents = cents;
  }

  public int cents() {
    return cents;
  }

  public int doubled() {
    return 2 * cents();
  }

  @Override
  public String toString() {
    return cents() + " cents";
  }
}
