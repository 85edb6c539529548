"""The text of `perf script` as input."""
from tests.formats.text import test_folded as text
from tests.support import harness

FRAMES = ("\tffffffff81000010 do_read+0x10 ([kernel.kallsyms])\n"
          "\t           e5f70 read+0x20 (/lib/libc.so.6)\n"
          "\t            1130 main+0x5 (/bin/app)\n\n")
HEADING = "app  12 [001]  10.500000:     250 cpu-clock: \n"
CLEAN = HEADING + FRAMES + "dd  13 [000]  10.750000:     100 cpu-clock: \n" + FRAMES
FOLDED = "app;main;read;do_read 250\ndd;main;read;do_read 100\n"
SPIN = "int main(void) { for (volatile int i = 0; i < 20000000; i++); }"


def sample(*frames):
    return HEADING + "".join(f"\t{frame}\n" for frame in frames) + "\n"


class Headings(text.TextCase):
    def test_however_it_is_saved(self):
        forms = {**text.saved_forms(CLEAN),
                 "tabs as spaces": CLEAN.expandtabs(),
                 "spaces as tabs": CLEAN.replace("  ", "\t"),
                 "no indentation": "\n".join(line.strip() for line in CLEAN.split("\n")),
                 "no blank lines": CLEAN.replace("\n\n", "\n")}
        for name, form in forms.items():
            with self.subTest(name):
                self.assert_folds(form, FOLDED)

    def test_any_choice_of_fields(self):
        for heading, root, weight in [
            ("java 25607 4794564.109216: cycles: ", "java-?/25607", 1),
            ("java 19983 cycles:", "java-?/19983", 1),
            ("java 19983       1000 cycles:", "java-?/19983", 1000),
            ("java 1/2 7 cycles:", "java-1/2", 7),
            ("Worker 1 19983 cycles:", "Worker_1-?/19983", 1),
            ("C2 CompilerThre 5/6 [003] 1.000000001:  9 cycles:ppp: ", "C2_CompilerThre-5/6", 9),
            ("kworker/0:1-ev 7 [000] 1.5: sched:sched_switch: prev_comm=a prev_pid=7 ==> b",
             "kworker/0:1-ev-?/7", 1),
            ("a: b 7 1.5: 3 cycles:", "a:_b-?/7", 3),
            ("#1 7 1.5: 3 cycles:", "#1-?/7", 3),
            ("123 7 1.5: 3 cycles:", "123-?/7", 3),
            (":-1    -1 [002] 1.5: 3 cycles:", ":-1-?/-1", 3),
            ("app 7 [002] U     1.5: 3 cycles:", "app-?/7", 3),
            ("app 7 2024-01-02 03:04:05.678901 1.5: 3 cycles:", "app-?/7", 3),
            ("app 1.5:", "app-?/?", 1),
            ("app cycles:", "app-?/?", 1),
            ("app 4/7", "app-4/7", 1),
            ("app", "app-?/?", 1),
        ]:
            with self.subTest(heading):
                self.assert_folds(f"{heading}\n{FRAMES}" * 2,
                                  f"{root};main;read;do_read {2 * weight}\n", "--tid")

    def test_frames_alone(self):
        self.assert_folds(("\n" + FRAMES) * 2, "main;read;do_read 2\n")
        self.assert_folds("            1130 main\n            1140 work\n", "main 1\nwork 1\n")

    def test_without_a_call_graph(self):
        self.assert_folds(
            "             cc1 7 1.5:  3 faults:  ffffffff81000010 copy+0x1 ([kernel.kallsyms])\n"
            "             cc1 7 1.6:  4 faults:      7ffd00001000           401000 f (/cc1)\n"
            "             cc1 7 1.7:  5 faults: 401000 g (/cc1)\n"
            "             cc1 7 1.8:  6 faults: address=0x10 ip=0x20\n",
            "cc1 6\ncc1;copy 3\ncc1;f 4\ncc1;g 5\n")

    def test_records_that_are_no_samples(self):
        other = "app 12 [001] 10.1: PERF_RECORD_COMM exec: app:12/12\nPERF_RECORD_FINISHED_ROUND\n"
        self.assert_folds(other + CLEAN + other, FOLDED)

    def test_filters_and_labels(self):
        self.assert_folds(CLEAN, FOLDED.replace("250", "1").replace("100", "1"),
                          "--weight", "samples")
        for option in ["--only-tid=13", "--only-cpu=0", "--time=0.2,", "--only-comm=dd"]:
            self.assertEqual(self.refold(CLEAN, option).stdout, "dd;main;read;do_read 100\n")
        self.assert_folds("# hostname : web1\n" + sample("1 f (/a)"), "web1;app;f 250\n",
                          "--label-inputs")

    def test_one_event_at_a_time(self):
        both = "".join(f"app 1 1.5: {period} {event}:\n\t1 f (/a)\n\n" for period, event in [
            (1, "cpu_core/cycles/P"), (2, "faults:u"), (4, "cpu_atom/cycles/P")])
        done = self.refold(both)
        self.assertEqual(done.stdout, "app;f 5\n")
        self.assertIn("for faults:u, use --event", done.stderr)
        self.assert_folds(both, "app;f 2\n", "--event", "faults")
        self.assert_folds(both, "app;f 4\n", "--event", "cpu_atom/cycles/P")
        self.assertIn("faults:u;app;f 2\n", self.refold(both, "--event", "all").stdout)
        self.assertIn("has no event x; it has", self.refold(both, "--event", "x", status=1).stderr)

    def test_off_cpu_time_needs_a_recording(self):
        self.assertIn("--weight", self.refold(CLEAN, "--weight", "wall", status=1).stderr)


class Frames(text.TextCase):
    def test_names(self):
        for line, name in [
            ("1 [unknown] ([unknown])", "[unknown]"),
            ("1 [unknown] (/lib/libz.so.1)", "[libz.so.1]"),
            ("1 [unknown] (/tmp/my app (deleted))", "[my app]"),
            ("1 [unknown] ([kernel.kallsyms])", "[kernel]_[k]"),
            ("1 start ([kernel.kallsyms].init.text)", "start_[k]"),
            ("1 ext4_read ([ext4])", "ext4_read_[k]"),
            ("1 poll (/lib/modules/6.1/mlx5.ko.xz)", "poll_[k]"),
            ("1 [unknown] ([vdso])", "[vdso]"),
            ("1 f+0x10 (/lib/a.so+0x1010)", "f"),
            ("1 f(int, char)", "f"),
            ("1 (anonymous namespace)::f(int) const+0x4 (/a)", "(anonymous namespace)::f"),
            ("1 std::function<int (int)>::operator() (/a)", "std::function<int (int)>::operator()"),
            ("1 P::operator->() (/a)", "P::operator->"),
            ("1 long Calc.sum(int[]) (/tmp/perf-1.map)", "long Calc.sum(int[])_[j]"),
            ("1 Lp/Prog;leaf(I)I (/tmp/perf-1.map)", "p.Prog.leaf_[j]"),
            ("1 p.Prog.leaf(int) (/a/jitted-1-2.so)", "p.Prog.leaf_[j]"),
            ("1 RegExp:^(a.b|c) (/a/jitted-1-2.so)", "RegExp:^(a.b|c)_[j]"),
            ("1 RegExp:x->y (/tmp/perf-1.map)", "RegExp:x->y_[j]"),
            ("1 f (/opt/vmlinux-tool)", "f"),
            ("1 [unknown] (/opt/a(b/[x])", "[[x]]"),
            ("b00000006 (cookie) ([unknown])", "[truncated]"),
            ("b00000006 (cookie)", "[truncated]"),
            ("1 net/http.(*Server).Serve (/a)", "net/http.(*Server).Serve"),
            ("1 _ZN2ns4pushEi (/a)", "ns::push"),
            ("1 _$LT$T$u20$as$u20$U$GT$::next::h01cfe524df2e1837 (/a)", "<T as U>::next"),
            ("1 n (/a)", "n"),
            ("1 memcpy@@GLIBC_2.14+0x1 (/a)", "memcpy"),
            ("1 memcpy@GLIBC_2.2.5 (/a)", "memcpy@GLIBC_2.2.5"),
            ("1 strlen@plt+0x0 (/a)", "strlen@plt"),
            ("1 [libver.so+0x1100] (/libver.so) [cfi] [stripped]", "[libver.so+0x1100]"),
            ("1234 Builtin: a 1 b: (/tmp/perf-1.map)", "Builtin: a 1 b:_[j]"),
            ("1 Ljava/io/File;.list(I)V (/tmp/perf-1.map)", "java/io/File:.list_[j]"),
            ("1 La/B;::f->La/C;::g (/tmp/perf-1.map)", "a/B:::f_[j];a/C:::g_[i]"),
        ]:
            with self.subTest(line):
                self.assert_folds(sample(line), f"app;{name} 250\n", "--all")

    def test_inlined_frames(self):
        inlines = sample("20 leaf (inlined)", "10 inner (inlined)", "10 host (/a)")
        self.assert_folds(inlines, "app;host;inner_[i];leaf 250\n", "--all")
        self.assert_folds(inlines, "app;host;leaf 250\n", "--no-inline")

    def test_source_lines(self):
        lines = (HEADING + "\t10 inner\n  a.h:3 (inlined)\n\t10 host (/a)\n  a.c:9\n"
                 "\t20 start (/libc.so)\n  libc.so[20]\n ABI:2    AX:0x1\n")
        self.assert_folds(lines, "app;start;host;inner_[i] 250\n", "--all")
        self.assert_folds(lines, "app;start;host:a.c:9;inner:a.h:3 250\n", "--lines")


class Damage(text.TextCase):
    def test_a_message_at_any_byte_changes_nothing(self):
        for message in ["Failed to open /lib/a.so, continuing without symbols\n",
                        "Warning:\nProcessed 9 events and lost 1 chunks!\n\n"
                        "Check IO/CPU overload!\n\n"]:
            files = [self.write(str(at), CLEAN[:at] + message + CLEAN[at:])
                     for at in range(len(CLEAN) + 1)]
            done = self.reflame("fold", *files)
            self.assertEqual(harness.parse_folded(done.stdout),
                             {stack: weight * len(files)
                              for stack, weight in harness.parse_folded(FOLDED).items()})
            self.assertIn("/0: line 1 is a message", done.stderr)

    def test_an_unreadable_frame_leaves_a_gap(self):
        done = self.refold(sample("1 leaf (/a)", "what?", "3 main (/a)"))
        self.assertEqual(done.stdout, "app;main;[skipped];leaf 250\n")
        self.assertIn("line 3 ", done.stderr)

    def test_frames_under_an_unreadable_heading_join_no_other_sample(self):
        done = self.refold(sample("1 f (/a)") + "garbled\n\t2 g (/a)\n\n" + sample("1 f (/a)"))
        self.assertEqual(done.stdout, "app;f 500\n")
        self.assertIn("line 5 is a frame of no sample", done.stderr)


class RealText(harness.TestCase):
    def test_every_field_that_the_installed_perf_prints(self):
        program = self.compile(SPIN)
        for graph in "fp", None:
            self.record([program], "--sample-cpu", "--all-user", call_graph=graph)
            expected = harness.leaves(self.fold("perf.data"))["main"]
            for options in ["--header --ns -F+pid,+misc --show-mmap-events --show-task-events",
                            "-Fcomm,tid,period,event,ip,sym", "-Ftime,ip,sym", "-Fip,sym",
                            "-Fcomm,pid,tid,ip,sym,dso"]:
                printed = self.execute("perf", "script", "--no-inline", *options.split())
                with self.subTest(graph=graph, options=options):
                    done = self.reflame("fold", "--weight", "samples", input=printed.stdout)
                    self.assertEqual(harness.leaves(harness.parse_folded(done.stdout))["main"],
                                     expected)
                    self.assertEqual(done.stderr, "")

    def test_our_own_script_gives_our_own_stacks(self):
        demo = self.fixture("demo/demo.tar.xz")
        options = [demo / "perf.data", "--symbol-dir", demo / "app"]
        folded = self.reflame("fold", "--all", *options).stdout
        for more in [], ["-v"]:
            script = self.reflame("script", *options, *more).stdout
            self.assertEqual(self.reflame("fold", "--all", input=script).stdout, folded)
