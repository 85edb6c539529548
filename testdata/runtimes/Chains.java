/** Each method's name spells its callers: at_a_b is called by at_a alone. */
public class Chains {
    static volatile Object sink;

    static int at_a_b_c(int n) {
        int total = 0;
        for (int i = 0; i < n; i++) total = (total * 31 + i) % 1000003;
        return total;
    }

    static int at_a_b_d(int n) {
        int[] numbers = new int[256];
        for (int i = 0; i < n; i++) sink = java.util.Arrays.copyOf(numbers, 64 + i % 128);
        return n;
    }

    static int at_x_y_z(int n) {
        return n * 3 % 7;
    }

    static int at_a_b(int n) {
        return at_a_b_c(n) + at_a_b_d(n / 16);
    }

    static int at_x_y(int n) {
        int total = 0;
        for (int i = 0; i < n; i++) total += at_x_y_z(i);
        return total;
    }

    static int at_a(int n) {
        return at_a_b(n) + 1;
    }

    static int at_x(int n) {
        return at_x_y(n) + 1;
    }

    static int at(int n) {
        return at_a(n) + at_x(n);
    }

    public static void main(String[] arguments) {
        int total = 0;
        // Short calls first, so that every method is compiled before the long ones.
        for (int i = 0; i < 20000; i++) total += at(16);
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--) total += at(10000);
        sink = total;
    }
}
