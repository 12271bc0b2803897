package shop;

public class Cart {
    private final int size = measure();

    private static int measure() {
        return 0;
    }

    public class Line implements Comparable<Line> {
        public Line(int count, String[] names) {}

        public int compareTo(Line other) {
            return measure();
        }
    }

    public enum Tax {
        NONE(0),
        FULL(20) {
            public int of(int price) {
                return measure();
            }
        };

        Tax(int percent) {}

        public int of(int price) {
            return 0;
        }
    }
}
