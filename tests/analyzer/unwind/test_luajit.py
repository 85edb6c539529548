"""The C callers of LuaJIT's traces, which have no unwind tables and no frame pointer."""
import platform
import unittest

from tests.support import harness

# So many variables make the trace spill, which moves its stack pointer.
SCRIPT = """
local function spill(n)
  local a,b,c,d,e,f,g,h,i,j,k,l,m,o,p,q = 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16
  for x = 1, n do
    a=a+b*x%7 b=b+c%5 c=c+d%3 d=d+e%9 e=e+f%4 f=f+g%6 g=g+h%8 h=h+i%3
    i=i+j%5 j=j+k%7 k=k+l%9 l=l+m%2 m=m+o%3 o=o+p%4 p=p+q%5 q=q+#tostring(x%50)
  end
  return a + q
end
if arg[1] then table.sort({3, 1, 2}, function(a, b) spill(1e6) return a < b end) else spill(3e6) end
"""


@unittest.skipUnless(platform.machine() == "x86_64", "it is written for x86-64")
class Traces(harness.TestCase):
    def callers(self, *arguments):
        """Those of the trace in most samples, which must be nearly all."""
        self.record([harness.need("luajit"), self.write("spill.lua", SCRIPT), *arguments],
                    frequency=1000)
        weights = {}
        for stack, weight in self.fold("--no-inline").items():
            depth = next((i for i, name in enumerate(stack) if name.startswith("[perf-")), None)
            if depth:
                weights[stack[1:depth]] = weights.get(stack[1:depth], 0) + weight
        self.assertFalse([stack for stack in weights if {"[truncated]", "[skipped]"} & set(stack)])
        return max(weights, key=weights.get)

    def test_a_trace_hangs_under_the_call_that_entered_the_interpreter(self):
        outer = self.callers()
        self.assertEqual((outer[0], outer[-1]), ("_start", "lua_pcall"))
        nested = self.callers("sort")
        self.assertEqual(nested[:len(outer)], outer)
        self.assertGreater(len(nested), len(outer) + 1)
