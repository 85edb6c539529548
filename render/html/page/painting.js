/* Paints time onto canvases: the ruler, and the bars of lanes. */
/* global firstAtOrAfter, formatSeconds, html */
/* exported Surface, LanePainter, drawRuler, roundStep */

/** A ruler's labels are at least this many pixels apart. */
const TICK_SPACING = 90;
const LOSS_MARK_WIDTH = 7;

/** A canvas that has the size of its element, and the colours of the theme. */
class Surface {
    /** @param {string} style */
    constructor(style) {
        this.element = html("canvas", {class: style});
        this.context = /** @type {CanvasRenderingContext2D} */ (this.element.getContext("2d"));
        this.width = 0;
        this.height = 0;
        /** @type {CSSStyleDeclaration} */
        this.style = getComputedStyle(this.element);
    }

    /** Empties it. Coordinates are then in CSS pixels. */
    clear() {
        const {element} = this;
        this.width = element.clientWidth;
        this.height = element.clientHeight;
        element.width = this.width * devicePixelRatio;
        element.height = this.height * devicePixelRatio;
        this.context.scale(devicePixelRatio, devicePixelRatio);
        this.context.font = `11px ${this.style.fontFamily}`;
    }

    /** @param {string} colour The name of one of the style sheet's custom properties. */
    use(colour) {
        this.context.fillStyle = this.style.getPropertyValue(`--${colour}`);
    }
}

/**
 * The first of 1, 2, 5, 10 and so on, in microseconds, that is at least so many nanoseconds.
 * @param {number} least
 */
function roundStep(least) {
    const power = 10 ** Math.max(Math.floor(Math.log10(least)), 3);
    return power * ([1, 2, 5].find(factor => power * factor >= least) || 10);
}

/**
 * @param {Surface} surface
 * @param {Span} span
 * @param {number} bottom
 */
function drawRuler(surface, {start, end}, bottom) {
    const {context, width} = surface;
    const step = roundStep((end - start) / width * TICK_SPACING);
    for (let time = Math.ceil(start / step) * step; time < end; time += step) {
        const x = Math.round((time - start) / (end - start) * width);
        const label = `${formatSeconds(time)} s`;
        surface.use("line");
        context.fillRect(x, bottom - 14, 1, 14);
        surface.use("muted");
        if (x + 4 + context.measureText(label).width < width)
            context.fillText(label, x + 4, bottom - 5);
    }
}

/** How much of each column of pixels some stretches of time cover. */
class Coverage {
    /**
     * @param {Span} span
     * @param {number} width
     */
    constructor({start, end}, width) {
        this.start = start;
        this.scale = width / (end - start);
        this.columns = new Float32Array(width);
    }

    /**
     * @param {number} start
     * @param {number} end
     */
    add(start, end) {
        const left = Math.max((start - this.start) * this.scale, 0);
        const right = Math.min((end - this.start) * this.scale, this.columns.length);
        for (let column = Math.floor(left); column < right; column++)
            this.columns[column] += Math.min(right, column + 1) - Math.max(left, column);
    }
}

class LanePainter {
    /**
     * @param {Surface} surface
     * @param {Page} page
     * @param {Span} span
     */
    constructor(surface, {threads, selection, calls}, span) {
        this.surface = surface;
        this.threads = threads;
        this.event = selection.event;
        this.calls = calls;
        this.span = span;
    }

    /** @param {Lane[]} lanes */
    coverSamples(lanes) {
        const {calls, span, threads} = this;
        const {time, leaf} = threads.stored.records;
        const [all, chosen] = [0, 1].map(() => new Coverage(span, this.surface.width));
        for (const run of lanes.flatMap(lane => lane.runsOf(this.event))) {
            let record = Math.max(firstAtOrAfter(time, run, span.start) - 1, run.from);
            for (; record < run.to && time[record] < span.end; record++) {
                const end = time[record] + threads.duration(run, record);
                all.add(time[record], end);
                if (calls && calls.isInLeaf[leaf[record]])
                    chosen.add(time[record], end);
            }
        }
        return {all: all.columns, chosen: chosen.columns};
    }

    /**
     * @param {Lane} lane
     * @param {Stretch["state"][]} states
     */
    coverStretches(lane, states) {
        const coverage = new Coverage(this.span, this.surface.width);
        for (const {start, end, state} of lane.stretches) {
            if (states.includes(state))
                coverage.add(start, end);
        }
        return coverage.columns;
    }

    /**
     * @param {string} colour
     * @param {Float32Array} columns
     * @param {number} full The value that fills the height.
     * @param {number} base Where the bars stand.
     * @param {number} height Negative for bars that rise.
     * @param {number} least In pixels, so that one sample in a crowded column still shows.
     */
    bars(colour, columns, full, base, height, least) {
        this.surface.use(colour);
        columns.forEach((value, x) => {
            const size = Math.max(Math.min(value / full, 1) * Math.abs(height), least);
            if (value)
                this.surface.context.fillRect(x, base, 1, Math.round(size) * Math.sign(height));
        });
    }

    /**
     * Paints one thread, or the sum of several, scaled so that its peak fills the height.
     * @param {Lane[]} lanes
     * @param {number} top
     * @param {number} height
     */
    paint(lanes, top, height) {
        const {all, chosen} = this.coverSamples(lanes);
        const [lane] = lanes;
        const hasSwitches = lanes.length === 1 && lane.stretches.length > 0;
        const full = all.reduce((a, b) => Math.max(a, b), 1);
        if (hasSwitches)
            this.bars("unsampled", this.coverStretches(lane, ["running"]), 1,
                top + height, -height, 1);
        this.bars("running", all, full, top + height, -height, 3);
        if (hasSwitches) {
            const stopped = this.coverStretches(lane, ["waiting", "preempted"]);
            this.bars("preempted", stopped, 1, top, height, 0);
            this.bars("waiting", this.coverStretches(lane, ["waiting"]), 1, top, height, 0);
        }
        this.bars("chosen", chosen, full, top + height, -height, 3);
        for (const {time} of lanes.flatMap(each => each.losses))
            this.markLoss(time, top, height);
    }

    /**
     * A line with a triangle at its head, which does not depend on colour to be told apart.
     * @param {number} time
     * @param {number} top
     * @param {number} height
     */
    markLoss(time, top, height) {
        const {span: {start, end}, surface} = this;
        const x = Math.round((time - start) / (end - start) * surface.width);
        surface.use("lost");
        surface.context.fillRect(x, top, 1, height);
        surface.context.fill(new Path2D(`M${x + 0.5 - LOSS_MARK_WIDTH / 2} ${top}` +
            `h${LOSS_MARK_WIDTH}l${-LOSS_MARK_WIDTH / 2} 5z`));
    }
}
