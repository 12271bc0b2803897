package till;

import java.util.ArrayList;
import java.util.List;

public class Till {
  private final List<Item> items = new ArrayList<>();

  public Till add(int cents) {
    items.add(new Item("item", new Price(cents)));
    return this;
  }

  public int total() {
    int sum = items.stream().filter(item -> item != null).mapToInt(item -> item.getPrice().cents()).sum();
    return sum > 100 ? discounted(sum) : sum + Tax.on(sum);
  }

  private int discounted(int sum) {
    return sum - 10;
  }

  public int line() {
    return new Throwable().getStackTrace()[0].getLineNumber();
  }
}
