import java.util.*;
import java.util.regex.*;
import java.util.stream.*;

/** Keeps the JVM's own code busy: its compilers, its collector and its class loader. */
public class Load {
    public static void main(String[] arguments) {
        long end = System.nanoTime() + 3_000_000_000L;
        Random random = new Random(1);
        while (System.nanoTime() < end) {
            Map<String, List<Integer>> groups = random.ints(200_000, 0, 50_000).boxed()
                .collect(Collectors.groupingBy(n -> String.format("key %x", n % 9_000)));
            Pattern letters = Pattern.compile("[a-f]{2,}");
            groups.keySet().stream().sorted().filter(key -> letters.matcher(key).find()).count();
        }
    }
}
