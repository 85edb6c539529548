#include <bits/stdc++.h>
template <int N> struct T {
    static int f(const std::string &s) {
        std::map<std::string, std::vector<std::array<int, N>>> m;
        std::unordered_map<int, std::array<char, N>> u;
        m[s].emplace_back();
        u[N];
        return m.size() + u.size() + T<N - 1>::f(s);
    }
};
template <> struct T<0> {
    static int f(const std::string &s) { return std::regex_match(s, std::regex("a+b*")); }
};
int main(int, char **argv) { return T<40>::f(argv[0]); }
