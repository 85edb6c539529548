"""The stacks that bpftrace, bcc and DTrace print, and text of tools that is not read."""
from tests.formats.text import test_folded as text

KERNEL = "    vfs_read+161\n    entry_SYSCALL_64_after_hwframe+118\n"
USER = "    read+18\n    main+40\n"
WHOLE = "main;read;entry_SYSCALL_64_after_hwframe_[k];vfs_read_[k]"
BPFTRACE = (f"Attaching 1 probe...\n^C\n\n@[, , idle]: 1\n@[\n{KERNEL}, \n{USER}, srv]: 7\n"
            f"@[\n{KERNEL.replace('161', '9')}, \n{USER}, srv]: 5\n")
BCC = """\
Sampling at 49 Hertz of all threads by user + kernel stack... Hit Ctrl-C to end.
^C
    vfs_write
    entry_SYSCALL_64_after_hwframe
    main
    -                my srv (588)
        7

    add
    [unknown]
    -                my srv (588)
        2

"""


class Bpftrace(text.TextCase):
    def test_however_it_is_saved(self):
        forms = text.saved_forms(BPFTRACE)
        forms["no indentation"] = BPFTRACE.replace("    ", "")
        for name in "comments", "a long comment":
            del forms[name]
        for name, form in forms.items():
            with self.subTest(name):
                self.assert_folds(form, f"idle 1\nsrv;{WHOLE} 12\n", "--all")

    def test_keys_in_any_order(self):
        for key, expected in [
            (f"srv, \n{USER}, \n{KERNEL}", f"srv;{WHOLE}"),
            (f"12, srv, \n{KERNEL}, \n{USER}", f"srv;12;{WHOLE}"),
            (f"\n{USER}", "main;read"),
            (f"\n    schedule+5\n, \n{USER}", "main;read;schedule_[k]"),
            ("\n    0x7f0012345678\n    _ZN2ns4pushEi+3\n    ns::f(int)+9\n",
             "ns::f;ns::push;[unknown]"),
            ("\n\t7f0012345678 0x7f0012345678 (/lib/libz.so.1)\n\t401136 main+4 (/a)\n",
             "main;[libz.so.1]"),
        ]:
            with self.subTest(key):
                self.assert_folds(f"@[{key}]: 3\n", f"{expected} 3\n", "--all")

    def test_each_map_is_an_event(self):
        maps = f"@start[12]: 99\n@a[\n{USER}]: 3\n@b[\n{USER}]: count 2, average 4, total 8\n"
        done = self.refold(maps)
        self.assertEqual(done.stdout, "main;read 3\n")
        self.assertIn("reading @a; for @b, use --event", done.stderr)
        for name in "b", "@b":
            self.assert_folds(maps, "main;read 8\n", "--event", name)
        self.assertIn("@b;main;read 8\n", self.refold(maps, "--event", "all").stdout)
        self.assertIn("it has @a, @b", self.refold(maps, "--event", "c", status=1).stderr)

    def test_a_stack_without_a_count_is_reported(self):
        for ending in "", "]: \n[1, 2)   1 |@@@|\n", "]: -4\n":
            done = self.refold(f"@[\n{USER}]: 3\n@[\n{KERNEL}{ending}")
            self.assertEqual(done.stdout, "main;read 3\n")
            self.assertIn("no count", done.stderr)


class Blocks(text.TextCase):
    def test_profile_however_it_is_saved(self):
        forms = text.saved_forms(BCC)
        for name in "comments", "a long comment":
            del forms[name]
        for name, form in forms.items():
            with self.subTest(name):
                self.assert_folds(form, "my_srv-588;[unknown];add 2\nmy_srv-588;main;"
                                  "entry_SYSCALL_64_after_hwframe_[k];vfs_write_[k] 7\n",
                                  "--all", "--pid")

    def test_other_layouts(self):
        for block, expected in [
            ("    schedule\n    --\n    [Missed User Stack]\n    -    a (1)\n        7\n",
             "a;[truncated];schedule_[k]"),
            ("  b'submit_bio'\n  b'main'\n    b'dd' [12]\n    7\n", "dd;main;submit_bio"),
            ("  ffffffff81000010 vfs_read+0x10\n  401136 main+0x4 [srv]\n    7\n",
             "main;vfs_read_[k]"),
            (" 0xffffffff81000010 : vfs_read+0x0/0x130 [kernel]\n\t7\n", "vfs_read_[k]"),
            ("    waker:  b 2\n    wake\n    --   --\n    sleep\n    target:  a 1\n        7\n",
             "a 1;sleep;--;wake;b 2"),
            ("\n              srv`parse+0x1\n              srv`main+0x2\n                7\n",
             "srv`main;srv`parse"),
        ]:
            with self.subTest(block):
                self.assert_folds(block, f"{expected} 7\n", "--all")


class OtherTools(text.TextCase):
    def test_their_text_is_refused(self):
        for tool, printed in {
            "gdb": "Thread 1:\n#0  0x00007f1234 in read () from /lib/libc.so.6\n"
                   "#1  0x0000401136 in main () at a.c:12\n",
            "jstack": '"main" #1 prio=5\n\tat a.B.add(B.java:12)\n\tat a.B.main(B.java:3)\n',
            "objdump": "0000000000001139 <add>:\n    1139:\t55   \tpush   %rbp\n"
                       "    113a:\tc3   \tret\n",
            "nm": "0000000000001139 T add\n                 U free\n",
            "perf report": "    61.20%  srv  srv  [.] add\n    38.80%  srv  libc.so.6  [.] read\n",
            "perf stat": " Performance counter stats for 'a':\n\n   12   context-switches\n"
                         "   3456   cycles\n",
            "pprof -traces": "-----------+------\n      10ms   add\n             main\n",
            "Go's debug=1": "goroutine profile: total 1\n1 @ 0x43a1 0x44b2\n"
                            "#\t0x43a0\tmain.add+0x10\t/a.go:3\n",
            "memleak": "[11:16:33] Top 1 stacks with outstanding allocations:\n"
                       "\t80 bytes in 5 allocations from stack\n\t\tadd+0x6d [srv]\n",
            "readelf": "Symbol table '.symtab' contains 2 entries:\n"
                       "     1: 0000000000001139    20 FUNC    GLOBAL DEFAULT   14 add\n",
            "od": "000000 00010102464c457f 0000000000000000\n"
                  "000010 00000001003e0003 00000000000010a0\n",
            "py-spy dump": "Thread 1 (idle)\n    add (a.py:3)\n    main (a.py:9)\n",
            "a sanitizer": "    #0 0x4008 in add /a.c:3\n    #1 0x4010 in main /a.c:9\n",
            "uniq -c": "     12 add\n      3 main\n",
            "/proc/PID/stack": "[<0>] do_wait+0x164/0x300\n[<0>] kernel_wait4+0xb4/0x160\n",
            "strace -k": "read(0, \"\", 1) = 0\n > /lib/libc.so.6(read+0xd) [0xf81ed]\n",
            "ftrace": " srv-12 [001] d..2. 659.485821: sched_switch: prev_comm=srv\n"
                      " => __schedule\n => schedule\n => do_nanosleep\n",
        }.items():
            with self.subTest(tool):
                self.assertRegex(self.refold(printed * 3, status=1).stderr, "this is")
