/* The heat map: a column for each second, and a row for each fiftieth of a second. Work that recurs
 * shows as stripes, which the lanes of a long recording would blur. */
/* global Surface, formatPercent, formatSeconds, formatWeight, html, listenForDrags */
/* global roundStep, spanText */
/* exported HeatMap */

const SECOND = 1e9;
const HEAT_ROWS = 50;
const CELL_TIME = SECOND / HEAT_ROWS;
/** In pixels. With more seconds than fit, the map scrolls. */
const MIN_COLUMN_WIDTH = 1, MAX_COLUMN_WIDTH = 120;
const HEAT_LEFT = 60, HEAT_TOP = 18;

class HeatMap {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.surface = new Surface("cells");
        const {start, end} = page.threads.span;
        this.firstSecond = Math.floor(start / SECOND);
        this.seconds = Math.ceil(end / SECOND) - this.firstSecond;
        this.columnWidth = MIN_COLUMN_WIDTH;
        /** @type {Map<number, {weight: number, chosen: number}>} By time over CELL_TIME. */
        this.cells = new Map();
        /** What `cells` was counted for. */
        this.counted = /** @type {unknown[]} */ ([]);
        this.extent = html("div", {}, this.surface.element);
        this.element = html("div", {id: "heat-map", tabindex: 0,
            "aria-label": "Heat map of seconds against fractions of a second"}, this.extent);
        this.element.addEventListener("scroll", () => this.paint(page.selection.range));
        listenForDrags(this.surface.element, {
            spanAt: event => this.spanAt(event),
            preview: span => this.paint(span || page.selection.range),
            select: span => page.state.change({time: spanText(span)}),
            click: event => page.state.change({time: spanText(this.spanAt(event))}),
            hover: event => this.hover(event),
        });
    }

    rowHeight() {
        return Math.floor((this.surface.height - HEAT_TOP) / HEAT_ROWS);
    }

    /**
     * @param {PointerEvent} event
     * @returns {Span}
     */
    spanAt(event) {
        const {left, top} = this.surface.element.getBoundingClientRect();
        /** @type {(value: number, count: number) => number} */
        const within = (value, count) => Math.min(Math.max(Math.floor(value), 0), count - 1);
        const x = event.clientX - left - HEAT_LEFT + this.element.scrollLeft;
        const column = within(x / this.columnWidth, this.seconds);
        const row = within((event.clientY - top - HEAT_TOP) / this.rowHeight(), HEAT_ROWS);
        const start = (this.firstSecond + column) * SECOND + row * CELL_TIME;
        return {start, end: start + CELL_TIME};
    }

    /** @param {PointerEvent | null} event */
    hover(event) {
        const {calls, selection, stored, viewer: {tooltip}} = this.page;
        if (!event) {
            tooltip.hide();
            return;
        }
        const {start, end} = this.spanAt(event);
        const {weight, chosen} = this.cells.get(start / CELL_TIME) || {weight: 0, chosen: 0};
        tooltip.show(start, () => ({
            name: `${formatSeconds(start)} to ${formatSeconds(end)} s`, costs: [], facts: [
                ["Cost",
                    formatWeight(weight, stored.decimals, stored.events[selection.event].unit)],
                ["Chosen function", calls ? formatPercent(chosen, weight) : ""]],
        }), event.clientX, event.clientY);
    }

    count() {
        const {calls, selection, stored: {records: {leaf, time, weight}}} = this.page;
        this.cells.clear();
        for (const {from, to} of selection.lanes.flatMap(lane => lane.runsOf(selection.event))) {
            for (let record = from; record < to; record++) {
                const key = Math.floor(time[record] / CELL_TIME);
                let cell = this.cells.get(key);
                if (!cell)
                    this.cells.set(key, cell = {weight: 0, chosen: 0});
                cell.weight += weight[record];
                cell.chosen += calls && calls.isInLeaf[leaf[record]] ? weight[record] : 0;
            }
        }
    }

    /** @param {number} column */
    left(column) {
        return HEAT_LEFT + column * this.columnWidth - this.element.scrollLeft;
    }

    /**
     * With a function chosen, the cells show its cost over a faint map of all.
     * @param {Span | null} range
     */
    paint(range) {
        const {columnWidth, page: {calls, threads: {span}}, surface} = this;
        const {context} = surface;
        surface.clear();
        const rowHeight = this.rowHeight();
        const first = Math.floor(this.element.scrollLeft / columnWidth);
        const last = Math.min(first + surface.width / columnWidth + 1, this.seconds);
        let [most, mostChosen] = [0, 0];
        for (const {weight, chosen} of this.cells.values())
            [most, mostChosen] = [Math.max(most, weight), Math.max(mostChosen, chosen)];
        /** @type {[string, (time: number) => number][]} Each colour, and how strong it is. */
        const layers = [
            ["track", time => Number(time + CELL_TIME > span.start && time < span.end)],
            [calls ? "muted" : "running",
                time => (this.cells.get(time / CELL_TIME)?.weight || 0) / most / (calls ? 4 : 1)],
            ["chosen", time => (this.cells.get(time / CELL_TIME)?.chosen || 0) / mostChosen],
        ];
        for (const [colour, strengthAt] of layers) {
            surface.use(colour);
            for (let cell = first * HEAT_ROWS; cell < last * HEAT_ROWS; cell++) {
                const strength = strengthAt(this.firstSecond * SECOND + cell * CELL_TIME);
                if (!strength)
                    continue;
                context.globalAlpha = 0.1 + 0.9 * strength;
                context.fillRect(this.left(Math.floor(cell / HEAT_ROWS)),
                    HEAT_TOP + cell % HEAT_ROWS * rowHeight,
                    columnWidth - Number(columnWidth > 6), rowHeight);
            }
        }
        context.globalAlpha = 1;
        for (let column = first; range && column < last; column++)
            this.paintRange(column, range);
        this.paintAxes(first, last);
    }

    /**
     * @param {number} column
     * @param {Span} range
     */
    paintRange(column, {start, end}) {
        const {context} = this.surface;
        const [top, bottom] = [start, end].map(time => HEAT_TOP + HEAT_ROWS * this.rowHeight() *
            Math.min(Math.max(time / SECOND - this.firstSecond - column, 0), 1));
        this.surface.use("veil");
        context.fillRect(this.left(column), HEAT_TOP, this.columnWidth, top - HEAT_TOP);
        context.fillRect(this.left(column), bottom, this.columnWidth, this.surface.height);
        this.surface.use("range");
        for (const y of top < bottom ? [top, bottom - 1] : [])
            context.fillRect(this.left(column), y, this.columnWidth, 1);
    }

    /**
     * @param {number} first
     * @param {number} last
     */
    paintAxes(first, last) {
        const {context, height} = this.surface;
        context.clearRect(0, 0, HEAT_LEFT, height);
        this.surface.use("muted");
        const step = roundStep(Math.max(60 / this.columnWidth, 1) * SECOND) / SECOND;
        for (let column = first; column < last; column++) {
            if ((this.firstSecond + column) % step === 0 && this.left(column) >= HEAT_LEFT)
                context.fillText(`${this.firstSecond + column} s`, this.left(column), HEAT_TOP - 5);
        }
        context.textAlign = "right";
        for (let row = 0; row < HEAT_ROWS; row += 10) {
            context.fillText(`+${row * CELL_TIME / 1e6} ms`, HEAT_LEFT - 5,
                HEAT_TOP + row * this.rowHeight() + 8);
        }
    }

    update() {
        const {calls, selection, state} = this.page;
        const wanted = [selection.event, state.view.threads, calls];
        if (wanted.some((value, at) => value !== this.counted[at])) {
            this.counted = wanted;
            this.count();
        }
        const width = this.element.clientWidth;
        this.columnWidth = Math.min(MAX_COLUMN_WIDTH,
            Math.max(Math.floor((width - HEAT_LEFT) / this.seconds), MIN_COLUMN_WIDTH));
        this.extent.style.width =
            `${Math.max(HEAT_LEFT + this.seconds * this.columnWidth, width)}px`;
        this.surface.element.style.width = `${width}px`;
        this.paint(selection.range);
    }
}
