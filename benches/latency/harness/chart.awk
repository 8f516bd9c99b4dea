# Draws the figures of scripts/pauses: a panel for each program, with a line for each collector on a logarithmic scale.

function y(milliseconds) { return 240 - 40 * log(milliseconds < 0.1 ? 1 : milliseconds / 0.1) / log(10) }
function x(point) { return left + 10 + 65 * point }
function text(at_x, at_y, anchor, fill, words) {
    printf "<text x='%d' y='%d' text-anchor='%s' fill='%s'>%s</text>\n", at_x, at_y, anchor, fill, words
}

BEGIN {
    print "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 900 290' font-family='sans-serif' font-size='12'>"
    print "<rect width='900' height='290' fill='white'/>"
    colour["rjvm"] = "#c2410c"; colour["G1"] = "#1d4ed8"; colour["ZGC"] = "#15803d"
    split("99.9% 99.99% 99.999% longest", labels)
    text(450, 282, "middle", "#555", "Percentile of the time that a batch of 100 requests takes")
    for (level = 0.1; level < 20000; level *= 10) {
        text(62, y(level) + 4, "end", "#555", level " ms")
        printf "<path d='M70 %d H880' stroke='#ddd'/>\n", y(level)
    }
}

$1 != program {
    program = $1
    left = 85 + 270 * panels++
    text(x(1.5), 22, "middle", "black", program)
    for (point = 0; point < 4; point++) text(x(point), 258, "middle", "#555", labels[point + 1])
}

{
    printf "<polyline fill='none' stroke-width='2' stroke='%s' points='%d,%d %d,%d %d,%d %d,%d'/>\n", colour[$2],
        x(0), y($3), x(1), y($4), x(2), y($5), x(3), y($7)
    text(x(3) + 5, y($7) + 4, "start", colour[$2], $2)
}

END { print "</svg>" }
