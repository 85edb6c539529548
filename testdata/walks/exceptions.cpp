// Spends its time throwing through a destructor, and in the handler.
#include <ctime>

#define FUNCTION extern "C" __attribute__((noipa))

FUNCTION void spin(int rounds)
{
    for (volatile int i = 0; i < rounds; i = i + 1)
        continue;
}

struct Guard {
    ~Guard()
    {
        spin(300);
    }
};

FUNCTION void thrower(int number)
{
    if (number)
        throw number;
}

FUNCTION void guarded()
{
    Guard guard;
    thrower(1);
    spin(1);
}

FUNCTION void catcher()
{
    try {
        guarded();
    } catch (int) {
        spin(300);
    }
}

int main()
{
    for (unsigned i = 1; i % 256 || clock() < CLOCKS_PER_SEC / 10; i++)
        catcher();
}
