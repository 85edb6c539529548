/* The samples that the user has chosen: those of one event, in a range of time, on some threads. */
/* global Profile, firstAtOrAfter, formatSeconds, listRecords, sumRecords */
/* exported SampleSelection, parseSpan, spanText */

/** A gap under this share of the chart's width would only cut a long call into slivers. */
const MIN_CHART_GAP = 0.01;

/**
 * Reads "A,B" as --time does. Returns null if it is empty or no range.
 * @param {string} text
 * @param {Span} whole Stands in for an end that is left out.
 * @returns {Span | null}
 */
function parseSpan(text, whole) {
    const [, from, to] = /^(\d*\.?\d*),(\d*\.?\d*)$/.exec(text) || [];
    const start = from ? Math.round(Number(from) * 1e9) : whole.start;
    const end = to ? Math.round(Number(to) * 1e9) : whole.end;
    return (from || to) && start < end ? {start, end} : null;
}

/** @param {Span} span */
function spanText({start, end}) {
    return `${formatSeconds(Math.max(start, 0))},${formatSeconds(end)}`;
}

class SampleSelection {
    /**
     * @param {Threads} threads
     * @param {View} view
     */
    constructor(threads, view) {
        this.threads = threads;
        this.stored = threads.stored;
        this.event = Math.max(this.stored.events.findIndex(({name}) => name === view.event), 0);
        /** Null for all of the time. */
        this.range = threads.hasTimes ? parseSpan(view.time, threads.span) : null;
        const ids = new Set(view.threads.split(","));
        /** Empty for all threads. */
        this.chosenLanes = new Set(threads.lanes.filter(lane => ids.has(lane.id)));
        this.lanes = this.chosenLanes.size ? [...this.chosenLanes] : threads.lanes;
        this.isPartial = this.range !== null || this.chosenLanes.size > 0;
        this.isCompared = this.isPartial && view.compare === "rest";
        /** Equal for selections that give equal profiles. */
        this.key = [view.event, view.time, view.threads, this.isCompared].join(" ");
    }

    span() {
        return this.range || this.threads.span;
    }

    /**
     * The part of a run that lies in the range.
     * @param {Run} run
     * @returns {Run}
     */
    clip(run) {
        const {range, stored: {records: {time}}} = this;
        return !range ? run : {...run,
            from: firstAtOrAfter(time, run, range.start), to: firstAtOrAfter(time, run, range.end)};
    }

    /** @param {Lane} lane */
    slicesOf(lane) {
        return lane.runsOf(this.event).map(run => this.clip(run));
    }

    /** All the other samples of the event. */
    rest() {
        return this.threads.lanes.flatMap(lane => lane.runsOf(this.event).flatMap(run => {
            if (this.chosenLanes.size && !this.chosenLanes.has(lane))
                return [{from: run.from, to: run.to}];
            const {from, to} = this.clip(run);
            return [{from: run.from, to: from}, {from: to, to: run.to}];
        }));
    }

    /** @param {CallTree} callTree */
    profile(callTree) {
        const {event} = this;
        const slices = this.lanes.flatMap(lane => this.slicesOf(lane));
        const stacks = sumRecords(callTree, slices, this.isCompared ? this.rest() : []);
        if (!this.isCompared)
            return new Profile(callTree, stacks, {event});
        const samples = [0, 0];
        for (let stack = 0; stack < stacks.count; stack++)
            samples[stacks.baseline[stack]] += stacks.samples[stack];
        const {unit} = this.stored.events[event];
        return new Profile(callTree, stacks, {comparison: {
            normalized: true, before: "Rest", after: "Selection",
            samplesBefore: samples[1], samplesAfter: samples[0], unitBefore: unit, unitAfter: unit,
        }});
    }

    /**
     * One thread's samples, each at its time. Boxes end at the gaps that are wide enough to see.
     * A thread that is preempted stays in its call, so that is no such gap.
     * @param {CallTree} callTree
     * @param {Lane} lane
     */
    chart(callTree, lane) {
        const {start, end} = this.span();
        const {time} = this.stored.records;
        const runs = lane.runsOf(this.event);
        const stacks = listRecords(callTree, this.slicesOf(lane));
        const breaks = this.threads.gaps(lane, this.event).filter(gap =>
            gap.state !== "preempted" && gap.end - gap.start >= (end - start) * MIN_CHART_GAP);
        const starts = new Float64Array(stacks.count);
        const durations = new Float64Array(stacks.count);
        for (let stack = 0, run = 0, gap = 0; stack < stacks.count; stack++) {
            const record = stacks.record[stack];
            while (record >= runs[run].to)
                run++;
            starts[stack] = time[record];
            durations[stack] = Math.min(this.threads.duration(runs[run], record),
                end - time[record]);
            for (; gap < breaks.length && breaks[gap].end <= starts[stack]; gap++)
                stacks.startsBox[stack] = 1;
        }
        return new Profile(callTree, stacks,
            {event: this.event, inTimeOrder: true, axis: {start, end, starts, durations}});
    }

    /** The lanes that have samples in the range, the busiest first. */
    lanesBySamples() {
        return this.lanes.map(lane => ({lane,
            samples: this.slicesOf(lane).reduce((sum, {from, to}) => sum + to - from, 0)}))
            .filter(({samples}) => samples > 0).sort((a, b) => b.samples - a.samples);
    }

    /** The options that make a command choose the same samples. */
    options() {
        const tids = [...new Set([...this.chosenLanes].flatMap(lane => lane.tid ?? []))];
        return [this.range ? `--time ${spanText(this.range)}` : "",
            tids.length ? `--only-tid ${tids.join()}` : ""].filter(Boolean).join(" ");
    }
}
