// Each function's name spells its callers: at_a_b is called by at_a alone.
function at_a_b_c(n) {
    let total = 0;
    for (let i = 0; i < n; i++) total = (total * 31 + i) % 1000003;
    return total;
}
function at_a_b_d(n) {
    const parts = [];
    for (let i = 0; i < n; i++) parts.push({ text: "p" + i });
    return parts.length;
}
function at_x_y_z(n) {
    return (n * 3) % 7;
}
function at_a_b(n) {
    return at_a_b_c(n) + at_a_b_d(n >> 2);
}
function at_x_y(n) {
    let total = 0;
    for (let i = 0; i < n; i++) total += at_x_y_z(i);
    return total;
}
function at_a(n) {
    return at_a_b(n) + 1;
}
function at_x(n) {
    return at_x_y(n >> 1) + 1;
}
function at(seconds) {
    while (process.cpuUsage().user < seconds * 1e6) {
        at_a(20000);
        at_x(20000);
    }
}
at(Number(process.argv[2]));
