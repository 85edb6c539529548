/* The upper part of the page: the lanes or the heat map, under the controls of the selection. */
/* global HeatMap, LaneView, formatPercent, formatWeight, html, parseSpan, spanText */
/* exported Timeline */

class Timeline {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.summary = html("output", {id: "summary"});
        /** By event, the weight of all its samples. */
        this.wholes = page.stored.events.map(() => 0);
        const {records, runs} = page.stored;
        for (const {event, from, to} of runs)
            this.wholes[event] += records.weight.subarray(from, to).reduce((a, b) => a + b);
        this.lanes = page.threads.hasTimes ? new LaneView(page) : null;
        this.heatMap = page.threads.hasTimes ? new HeatMap(page) : null;
        this.element = html("section", {id: "timeline"});
        if (this.lanes && this.heatMap) {
            this.element.append(this.makeToolbar(), this.lanes.element, this.heatMap.element,
                this.makeLegend());
        } else {
            this.element.append(html("div", {class: "toolbar"}, ...this.makeEventChoice(),
                html("p", {id: "no-times"}, page.settings.whyNoTimes)));
        }
    }

    makeEventChoice() {
        const {state, stored, widgets} = this.page;
        const select = html("select", {id: "event", "aria-label": "Event"},
            ...stored.events.map(({name}) => html("option", {value: name}, name)));
        select.addEventListener("change", () => state.change({event: select.value}));
        widgets.updaters.push(() => {
            select.selectedIndex = this.page.selection.event;
        });
        return stored.events.length > 1 ? [select] : [];
    }

    makeRangeFields() {
        const {state, threads, widgets} = this.page;
        const fields = ["from", "to"].map(id =>
            html("input", {id, inputmode: "decimal", autocomplete: "off",
                "aria-label": `Range ${id}, in seconds`}));
        spanText(threads.span).split(",").forEach((text, at) => {
            fields[at].placeholder = text;
            fields[at].addEventListener("change", () => {
                const time = fields.map(field => field.value.trim().replace(",", ".")).join();
                const isValid = time === "," || parseSpan(time, threads.span) !== null;
                for (const field of fields)
                    field.setAttribute("aria-invalid", String(!isValid));
                if (isValid)
                    state.change({time: time === "," ? "" : time});
            });
        });
        let shown = "";
        widgets.updaters.push(() => {
            const ends = this.page.selection.range ? state.view.time.split(",") : ["", ""];
            for (const at of shown === state.view.time ? [] : [0, 1]) {
                fields[at].value = ends[at];
                fields[at].removeAttribute("aria-invalid");
            }
            shown = state.view.time;
        });
        return html("label", {class: "range"}, fields[0], "to", fields[1], "s");
    }

    makeToolbar() {
        const {page} = this;
        const {state, widgets} = page;
        const compare = widgets.button("compare", "Compare with the rest",
            "Show how the selection differs from all other samples (d)",
            () => page.toggleComparison(), () => page.selection.isCompared);
        const isZoomed = () => state.view.window !== "" &&
            (state.view.window === state.view.time || !page.selection.range);
        const zoom = widgets.button("zoom-lanes", "Zoom",
            "Stretch the lanes to the range (or Ctrl+wheel over them)",
            () => state.change({window: isZoomed() ? "" : state.view.time}), isZoomed);
        const clear = widgets.button("clear", "Clear", "Choose all times and all threads",
            () => state.change({time: "", threads: "", window: "", compare: "off"}));
        widgets.updaters.push(() => {
            compare.disabled = !page.selection.isPartial;
            zoom.disabled = state.view.timeline !== "lanes" ||
                !(page.selection.range || state.view.window);
            clear.disabled = !page.selection.isPartial && !state.view.window;
        });
        return html("div", {class: "toolbar"},
            widgets.choice("timeline", [
                ["lanes", "Lanes", "Each thread on the wall clock"],
                ["heat", "Heat map", "Seconds against fractions of a second"],
            ]), ...this.makeEventChoice(), this.makeRangeFields(),
            html("div", {class: "group"}, zoom, clear), compare, this.summary);
    }

    makeLegend() {
        const {page} = this;
        const {lanes} = page.threads;
        /** @param {string} state */
        const occurs = state => lanes.some(lane => lane.stretches.some(at => at.state === state));
        /** @type {(colour: string, label: string) => HTMLElement} */
        const entry = (colour, label) => html("span", {}, html("i", {class: colour}), label);
        const ofLanes = [
            ...["waiting", "preempted"].filter(occurs).map(state => entry(state, state)),
            ...lanes.some(lane => lane.losses.length) ? [entry("lost", "lost samples")] : [],
        ];
        const chosen = entry("chosen", "chosen function");
        const running = entry("running", "running");
        const hint = html("span", {id: "hint"});
        const advice = " Click a name to choose a thread." +
            (occurs("running") ? "" : " Record with --switch-events to see waits.");
        page.widgets.updaters.push(() => {
            const showsLanes = page.state.view.timeline === "lanes";
            chosen.hidden = !page.calls;
            running.hidden = !showsLanes && !chosen.hidden;
            for (const item of ofLanes)
                item.hidden = !showsLanes;
            const options = page.selection.options();
            hint.replaceChildren(...options ? ["On the command line: ", html("code", {}, options)] :
                ["Drag to choose a range.", showsLanes ? advice : ""]);
        });
        return html("div", {class: "under"}, hint,
            html("div", {class: "legend"}, chosen, running, ...ofLanes));
    }

    update() {
        const {heatMap, lanes, page} = this;
        if (!lanes || !heatMap)
            return;
        lanes.element.hidden = page.state.view.timeline !== "lanes";
        heatMap.element.hidden = !lanes.element.hidden;
        (lanes.element.hidden ? heatMap : lanes).update();
        const {cost: {samples, weight}, unit} = page.profile.events[0];
        const amounts = new Set([formatWeight(weight, page.stored.decimals, unit),
            ...samples ? [formatWeight(samples, 0, "samples")] : []]);
        const share = formatPercent(weight, this.wholes[page.selection.event]);
        this.summary.replaceChildren(html("b", {}, share), ` ${[...amounts].join(", ")}`);
    }
}
