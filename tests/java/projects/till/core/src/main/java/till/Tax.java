package till;

import java.util.Scanner;

public class Tax {
  private static Integer rate;

  public static int on(int cents) {
    if (rate == null) {
      rate = load();
    }
    return cents * rate / 100;
  }

  private static int load() {
    return new Scanner(Tax.class.getResourceAsStream("/rate.txt")).nextInt();
  }
}
