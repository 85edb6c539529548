// JavaScript that calls itself through one of the engine's own functions.
function inner(a, b) {
    let sum = 0;
    for (let i = 0; i < 2000; i++)
        sum += Math.sqrt(i + a);
    return sum < 0 ? sum : a - b;
}

function outer() {
    return Array.from({ length: 100 }, (_, i) => i * 7919 % 101).sort(inner)[0];
}

while (process.cpuUsage().user < 300000)
    outer();
