/* The lanes: the ruler and the sum of all threads, then a row for each process and each thread.
 * One canvas lies over the rows that are in sight, and only those are painted. */
/* global LanePainter, Surface, describeGap, describeSpan, describeStack, describeThread */
/* global drawRuler, formatCount, formatSeconds, html, listenForDrags, parseSpan, spanText */
/* exported LaneView */

/** In pixels. page.css has the same. */
const ROW_HEIGHT = 22;
const RULER_HEIGHT = 18;
/** The pointer finds a mark for lost samples within this many pixels. */
const LOSS_REACH = 4;
/** Zooming stops at this many nanoseconds across. */
const NARROWEST_WINDOW = 100000;

/** @typedef {{lanes: Lane[], isProcess: boolean, label: HTMLButtonElement}} LaneRow */

class LaneView {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.overview = new Surface("overview");
        this.surface = new Surface("rows");
        this.allRows = this.makeRows();
        /** Those of the threads that are alive in the window. */
        this.rows = this.allRows;
        this.band = html("div", {class: "band"});
        this.veil = html("div", {class: "veil"}, this.band);
        /** What the canvases show, so that a new range does not paint them again. */
        this.painted = /** @type {unknown[]} */ ([]);
        const all = html("button", {id: "all-threads", type: "button", class: "lane",
            title: "Choose all threads"}, html("span", {}, "All threads"),
        html("small", {}, formatCount(page.threads.lanes.length)));
        all.addEventListener("click", () => page.state.change({threads: ""}));
        const labels = html("div", {class: "labels"});
        for (const row of this.rows)
            labels.append(row.label);
        this.scroller = html("div", {class: "scroller"}, labels, this.surface.element);
        this.scroller.style.setProperty("--rows", `${this.rows.length * ROW_HEIGHT}px`);
        this.scroller.addEventListener("scroll", () => this.paintRows());
        // The user may drag its corner.
        new ResizeObserver(() => {
            if (this.scroller.clientHeight && this.scroller.clientHeight !== this.surface.height)
                requestAnimationFrame(() => page.draw());
        }).observe(this.scroller);
        this.element = html("div", {id: "lanes", tabindex: 0, role: "application",
            "aria-label": "Threads over time. Press ? for the keys."},
        html("div", {class: "top"}, all, this.overview.element), this.scroller, this.veil);
        this.element.addEventListener("wheel", event => this.turnWheel(event), {passive: false});
        for (const {element} of [this.overview, this.surface]) {
            listenForDrags(element, {
                spanAt: event => ({start: this.timeAt(event), end: this.timeAt(event)}),
                preview: span => this.placeBand(span || page.selection.range),
                select: span => page.state.change({time: spanText(span)}),
                click: event => this.click(event),
                hover: event => this.hover(event),
            });
        }
    }

    /** A process with one thread is that thread's row. */
    makeRows() {
        /** @type {Map<string, Lane[]>} */
        const processes = new Map();
        for (const lane of this.page.threads.lanes) {
            const key = [lane.input, lane.pid ?? lane.id].join();
            const lanes = processes.get(key) || [];
            processes.set(key, lanes);
            lanes.push(lane);
        }
        return [...processes.values()].flatMap(lanes => lanes.length === 1 ?
            [this.makeRow(lanes, "lane")] :
            [this.makeRow(lanes, "lane process"),
                ...lanes.map(lane => this.makeRow([lane], "lane member"))]);
    }

    /**
     * @param {Lane[]} lanes
     * @param {string} style
     * @returns {LaneRow}
     */
    makeRow(lanes, style) {
        const isProcess = lanes.length > 1;
        const main = lanes.find(lane => lane.tid === lanes[0].pid) || lanes[0];
        const isAlone = style === "lane" && main.pid !== null && main.pid !== main.tid;
        const ids = isProcess ? `pid ${main.pid}` :
            `${isAlone ? `${main.pid}/` : ""}${main.tid ?? ""}`;
        const what = isProcess ? `${main.name}, ${ids}, ${lanes.length} threads` :
            describeThread(main);
        const input =
            this.page.inputNames.length > 1 ? `${this.page.inputNames[main.input]}: ` : "";
        const label = html("button", {type: "button", class: style,
            title: `${input}${what}\nClick to choose, Ctrl+click or Shift+click to add`},
        html("span", {}, main.name || "thread"), html("small", {}, ids));
        label.addEventListener("click", event =>
            this.choose(lanes, event.ctrlKey || event.metaKey || event.shiftKey));
        return {lanes, isProcess, label};
    }

    /**
     * @param {Lane[]} lanes
     * @param {boolean} adds Whether the other chosen threads stay.
     */
    choose(lanes, adds) {
        const {chosenLanes} = this.page.selection;
        const wasChosen = lanes.every(lane => chosenLanes.has(lane)) &&
            (adds || chosenLanes.size === lanes.length);
        const ids = new Set(adds ? [...chosenLanes].map(lane => lane.id) : []);
        for (const {id} of lanes)
            ids[wasChosen ? "delete" : "add"](id);
        this.page.state.change({threads: [...ids].join()});
    }

    /** The time from the left edge to the right. */
    window() {
        const {state, threads} = this.page;
        return parseSpan(state.view.window, threads.span) || threads.span;
    }

    /**
     * The time under the pointer, with no more digits than a pixel has.
     * @param {MouseEvent} event
     */
    timeAt(event) {
        const {start, end} = this.window();
        const {left, width} = this.overview.element.getBoundingClientRect();
        const step = 10 ** Math.max(Math.floor(Math.log10((end - start) / width)), 3);
        const time = start + (event.clientX - left) / width * (end - start);
        return Math.min(Math.max(Math.round(time / step) * step, start), end);
    }

    /** @param {MouseEvent} event */
    lanesAt(event) {
        if (event.target === this.overview.element)
            return this.page.threads.lanes;
        const y = event.clientY - this.scroller.getBoundingClientRect().top;
        const row = this.rows[Math.floor((y + this.scroller.scrollTop) / ROW_HEIGHT)];
        return row ? row.lanes : [];
    }

    /**
     * @param {Lane[]} lanes
     * @param {number} time
     */
    gapAt(lanes, time) {
        const {selection, threads} = this.page;
        const gaps = lanes.length === 1 ? threads.gaps(lanes[0], selection.event) : [];
        return gaps.find(gap => gap.start <= time && time < gap.end);
    }

    /** @param {PointerEvent} event */
    click(event) {
        const gap = this.gapAt(this.lanesAt(event), this.timeAt(event));
        this.page.state.change({time: gap ? spanText(gap) : ""});
    }

    /** @param {PointerEvent | null} event */
    hover(event) {
        const lanes = event ? this.lanesAt(event) : [];
        const {tooltip} = this.page.viewer;
        if (event && lanes.length)
            tooltip.show(event, () => this.describe(lanes, this.timeAt(event)),
                event.clientX, event.clientY);
        else
            tooltip.hide();
    }

    /**
     * @param {Lane[]} lanes
     * @param {number} time
     * @returns {TooltipText}
     */
    describe(lanes, time) {
        const {page} = this;
        const {start, end} = this.window();
        const reach = LOSS_REACH * (end - start) / this.overview.width;
        const lost = lanes.flatMap(lane => lane.losses)
            .reduce((sum, loss) => sum + (Math.abs(loss.time - time) <= reach ? loss.count : 0), 0);
        /** @type {TooltipRow[]} */
        const facts = [["Time", `${formatSeconds(time)} s`],
            ["Lost", lost ? `${formatCount(lost)} records, shortly before` : ""]];
        if (lanes.length > 1)
            return {name: `${formatCount(lanes.length)} threads`, costs: [], facts};
        const [lane] = lanes;
        const gap = this.gapAt(lanes, time);
        /** @type {(moment: number, side: "before" | "after") => string} */
        const stackNear = (moment, side) =>
            describeStack(page, page.threads.sampleNear(lane, moment, side)).join("\n");
        const before = page.threads.sampleNear(lane, time, "before");
        const isAlive = before >= 0 && (page.threads.sampleNear(lane, time, "after") >= 0 ||
            time - page.stored.records.time[before] <= reach);
        if (gap) {
            facts.push([describeGap(gap), describeSpan(gap.start, gap.end)],
                ["Before", stackNear(gap.start, "before")], ["After", stackNear(gap.end, "after")]);
        } else if (isAlive) {
            facts.push(["Running", stackNear(time, "before")]);
        }
        return {name: describeThread(lane), costs: [], facts};
    }

    /**
     * Scales the window about a moment, then moves it by a fraction of its width.
     * @param {number} factor
     * @param {number} pivot
     * @param {number} shift
     */
    moveWindow(factor, pivot, shift) {
        const {start, end} = this.window();
        const whole = this.page.threads.span;
        const length = Math.max((end - start) * factor, NARROWEST_WINDOW);
        const wanted = pivot - (pivot - start) / (end - start) * length + shift * length;
        const left = Math.max(Math.min(wanted, whole.end - length), whole.start);
        const isAll = length >= whole.end - whole.start;
        this.page.state.change({window: isAll ? "" : spanText({start: left, end: left + length})},
            "window");
    }

    /** @param {WheelEvent} event */
    turnWheel(event) {
        if (event.ctrlKey || event.metaKey)
            this.moveWindow(2 ** Math.min(Math.max(event.deltaY / 200, -1), 1),
                this.timeAt(event), 0);
        else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
            this.moveWindow(1, this.timeAt(event), event.deltaX / this.overview.width);
        else
            return;
        event.preventDefault();
    }

    /**
     * @param {KeyboardEvent} event
     * @returns {boolean} Whether the key was the lanes'.
     */
    handleKey({key, shiftKey}) {
        const {start, end} = this.window();
        const {range} = this.page.selection;
        const tenth = Math.max((end - start) / 10, 1000);
        if (key === "+" || key === "=" || key === "-") {
            const around = range || {start, end};
            this.moveWindow(key === "-" ? 2 : 0.5, (around.start + around.end) / 2, 0);
        } else if (key === "ArrowLeft" || key === "ArrowRight") {
            const step = (key === "ArrowLeft" ? -tenth : tenth) / 2;
            const next = !range ? {start, end: start + tenth} :
                {start: range.start + (shiftKey ? 0 : step), end: range.end + step};
            const whole = this.page.threads.span;
            if (next.start < next.end && next.end > whole.start && next.start < whole.end)
                this.page.state.change({time: spanText(next)}, "time");
        } else if (key === "ArrowUp" || key === "ArrowDown") {
            const at = this.rows.findIndex(row => row.label === document.activeElement);
            const row = this.rows[at + (key === "ArrowUp" ? -1 : 1)];
            (row ? row.label : this.element).focus();
        } else {
            return false;
        }
        return true;
    }

    /** @param {Span | null} range */
    placeBand(range) {
        const {start, end} = this.window();
        const {offsetLeft, clientWidth} = this.overview.element;
        const [left, right] = (range ? [range.start, range.end] : [0, 0]).map(time =>
            Math.min(Math.max((time - start) / (end - start), 0), 1) * clientWidth);
        this.veil.hidden = !range;
        this.veil.style.left = `${offsetLeft}px`;
        this.veil.style.width = `${clientWidth}px`;
        this.band.style.left = `${left}px`;
        this.band.style.width = `${right - left}px`;
    }

    paintRows() {
        const {page, surface} = this;
        surface.clear();
        const {scrollTop} = this.scroller;
        const painter = new LanePainter(surface, page, this.window());
        const {chosenLanes} = page.selection;
        const first = Math.floor(scrollTop / ROW_HEIGHT);
        this.rows.slice(first, first + surface.height / ROW_HEIGHT + 2).forEach(({lanes}, at) => {
            const top = (first + at) * ROW_HEIGHT - scrollTop;
            const isChosen = !chosenLanes.size || lanes.some(lane => chosenLanes.has(lane));
            surface.context.globalAlpha = 1;
            surface.use("track");
            surface.context.fillRect(0, top + 2, surface.width, ROW_HEIGHT - 4);
            surface.context.globalAlpha = isChosen ? 1 : 0.3;
            painter.paint(lanes, top + 2, ROW_HEIGHT - 4);
        });
    }

    updateLabels() {
        const {selection: {chosenLanes}, threads} = this.page;
        const span = this.window();
        for (const {lanes, label} of this.allRows) {
            label.setAttribute("aria-pressed", String(lanes.every(lane => chosenLanes.has(lane))));
            label.hidden = span !== threads.span &&
                !lanes.some(lane => chosenLanes.has(lane) || threads.isAlive(lane, span));
        }
        this.rows = this.allRows.filter(row => !row.label.hidden);
    }

    update() {
        const {overview, page} = this;
        const {event, range} = page.selection;
        const shown = [event, page.calls, page.state.view.window, page.state.view.threads,
            page.heading.theme.isDark(), window.innerWidth, this.scroller.clientHeight];
        if (shown.some((value, at) => value !== this.painted[at])) {
            this.painted = shown;
            this.updateLabels();
            this.surface.element.style.height = `${this.scroller.clientHeight}px`;
            overview.clear();
            drawRuler(overview, this.window(), RULER_HEIGHT);
            new LanePainter(overview, page, this.window())
                .paint(page.threads.lanes, RULER_HEIGHT + 2, overview.height - RULER_HEIGHT - 4);
            this.paintRows();
        }
        this.placeBand(range);
    }
}
