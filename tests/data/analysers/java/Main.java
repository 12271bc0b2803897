import java.util.function.IntSupplier;
import shop.Cart;

public class Main {
    static final int START = start();

    static int start() {
        return 1;
    }

    public static void main(String[] args) {
        Cart cart = new Cart();
        Cart.Line line = cart.new Line(START, new String[] {"pen"});
        Comparable<Cart.Line> same = line;
        same.compareTo(line);
        IntSupplier first = () -> {
            IntSupplier inner = () -> start();
            return inner.getAsInt();
        };
        IntSupplier second = () -> Cart.Tax.FULL.of(2);
        Runnable done = new Runnable() {
            public void run() {
                start();
            }
        };
        class Local {
            Local(int n) {
                line.compareTo(line);
            }
        }
        new Local(first.getAsInt() + second.getAsInt());
        done.run();
    }

    static void unused() {
        start();
    }
}
