/* The flame graph and the flame chart. Both are the SVG's viewer, given different profiles. */
/* global LanePainter, MARGIN, NO_FUNCTION, Surface, drawRuler, formatCount, html, spanText */
/* exported GraphPanel */

/** The choice of a chart's thread lists this many, the busiest first. */
const MAX_CHART_CHOICES = 200;

class GraphPanel {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        const {viewer} = page;
        this.element = viewer.element;
        /** @type {{profile: Profile, lane: Lane, base: Profile} | null} */
        this.chart = null;
        this.laneChoice = html("select", {id: "chart-thread", "aria-label": "The chart's thread"});
        this.laneChoice.addEventListener("change",
            () => page.state.change({chart: this.laneChoice.value}));
        this.axis = new Surface("axis");
        viewer.controls.extras.append(this.laneChoice);
        viewer.controls.toolbar.after(this.axis.element);
        viewer.amend = (changes, box) => this.amend(changes, box);
    }

    isChart() {
        return this.page.tab() === "chart";
    }

    /**
     * Acting on a box chooses its function. In the chart, zooming is choosing the box's time.
     * @param {View} changes
     * @param {Box} box
     * @returns {View}
     */
    amend(changes, box) {
        const {functions} = this.page;
        const choice = functions.choose(box.parent ? functions.ofFrame[box.frame] : NO_FUNCTION);
        if (!this.isChart() || !this.chart)
            return {...changes, ...choice};
        if (changes.callers)
            return {...changes, ...choice, tab: "graph"};
        const time = box.parent ? spanText({start: box.start, end: box.start + box.size}) : "";
        return {...choice, time, chart: this.chart.lane.id};
    }

    updateChart() {
        const {callTree, profile, selection, state} = this.page;
        const busiest = selection.lanesBySamples().slice(0, MAX_CHART_CHOICES);
        const {lane} = busiest.find(each => each.lane.id === state.view.chart) || busiest[0] ||
            {lane: selection.lanes[0]};
        if (!this.chart || this.chart.base !== profile || this.chart.lane !== lane)
            this.chart = {profile: selection.chart(callTree, lane), lane, base: profile};
        this.laneChoice.replaceChildren(...(busiest.length ? busiest : [{lane, samples: 0}])
            .map(each => html("option", {value: each.lane.id},
                `${each.lane.name} ${each.lane.tid ?? ""} (${formatCount(each.samples)})`)));
        this.laneChoice.value = lane.id;
        return this.chart;
    }

    update() {
        const {axis, page} = this;
        const {calls, functions, state: {view}, viewer} = page;
        this.element.classList.toggle("chart", this.isChart());
        viewer.chosenName = calls ? functions.nameId(calls.id) : 0;
        if (!this.isChart()) {
            viewer.show(page.profile, view);
            return;
        }
        const {profile, lane} = this.updateChart();
        viewer.show(profile, {...view, order: "root", callers: "", zoom: ""});
        axis.element.style.margin = `0 ${MARGIN}px`;
        axis.element.style.width = `${viewer.plot.width}px`;
        axis.clear();
        drawRuler(axis, page.selection.span(), 18);
        new LanePainter(axis, page, page.selection.span()).paint([lane], 20, axis.height - 22);
    }
}
