"""Each function's name spells its callers: at_a_b is called by at_a alone."""
import sys
import time


def at_a_b_c(n):
    total = 0
    for i in range(n):
        total = (total * 31 + i) % 1000003
    return total


def at_a_b_d(n):
    return len(sorted(map(str, range(n))))


def at_x_y_z(n):
    return n * 3 % 7


def at_a_b(n):
    return at_a_b_c(n) + at_a_b_d(n // 2)


def at_x_y(n):
    total = 0
    for i in range(n):
        total += at_x_y_z(i)
    return total


def at_a(n):
    return at_a_b(n) + 1


def at_x(n):
    return at_x_y(n // 2) + 1


def at(seconds):
    while time.process_time() < seconds:
        at_a(2000)
        at_x(2000)


at(float(sys.argv[1]))
