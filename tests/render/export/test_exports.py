"""What exports of real recordings hold, and what they cost."""
import gzip
import re

from tests.support import harness, views


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def many_events(count):
    return "".join(f"app 1 {i}.0: 1 ev{i}:\n\t 1234 f{i}+0x1 (/a)\n\n" for i in range(count))


class Exports(views.TestCase):
    def test_a_pprof_mapping_is_the_whole_code_segment(self):
        program = self.compile("""
            __asm__(".fill 20000, 1, 0");
            int main(void) { for (volatile int i = 0; i < 30000000; i++); }
            __asm__(".fill 20000, 1, 0");""", "-no-pie", "-O0")
        self.record([program], call_graph=None)
        headers = self.execute(harness.need("readelf"), "-lW", program).stdout
        address, size = (int(number, 16) for number in
                         re.search(r"LOAD +\S+ (\S+) \S+ \S+ (\S+) R E", headers).groups())
        done = self.reflame("export", "--format", "pprof", "--focus", "^main$", "-o", "-",
                            binary=True)
        self.assertIn(b"\x10" + varint(address & ~0xfff) + b"\x18"
                      + varint((address + size + 0xfff) & ~0xfff), gzip.decompress(done.stdout))

    def test_callgrind_keeps_events_in_their_columns(self):
        text = self.reflame("export", "--format", "callgrind", "--event", "all",
                            input=many_events(3)).stdout
        self.assertRegex(text, r"\nfn=\(\d+\)\n0 0 1 0\n")

    def test_callgrind_needs_no_memory_for_events_times_functions(self):
        peaks = []
        for count in 200, 2000:
            self.execute(harness.need("time"), "-f", "%M", "-o", "peak", harness.REFLAME, "export",
                         "--format", "callgrind", "--event", "all", "-o", "/dev/null",
                         input=many_events(count), env={"ASAN_OPTIONS": "quarantine_size_mb=0"})
            peaks.append(int((self.scratch / "peak").read_text()))
        self.assertLess(peaks[1], 10 * peaks[0])
