/* The threads over time: a lane for each, with its samples, waits and lost records. All times are
 * in nanoseconds from the input's first sample. */
/* exported Threads, firstAtOrAfter */

/** The values of the column switch.kind. */
const SWITCH_IN = 0, SWITCH_PREEMPTED = 2, SWITCH_EXIT = 3;
/** A sample reaches to the next if that comes within this many sampling intervals. */
const MAX_JITTER = 1.5;
/** Without switches, this many intervals with no sample count as a gap. */
const MIN_GAP_INTERVALS = 4;
/** This many intervals between samples are enough to find the usual one. */
const INTERVALS_MEASURED = 2000;

/** @typedef {{start: number, end: number}} Span From `start` up to, but without, `end`. */

/** @typedef {Span & {state: "running" | "waiting" | "preempted" | "unsampled"}} Stretch */

/**
 * @param {Float64Array} times In order within the slice.
 * @param {Slice} slice
 * @param {number} time
 */
function firstAtOrAfter(times, {from, to}, time) {
    while (from < to) {
        const middle = from + to >>> 1;
        if (times[middle] < time)
            from = middle + 1;
        else
            to = middle;
    }
    return from;
}

/** One thread, under all the names that it had. */
class Lane {
    /**
     * @param {StoredThread} thread
     * @param {number} index
     */
    constructor({input, pid, tid, name}, index) {
        this.input = input;
        this.pid = pid;
        this.tid = tid;
        /** Its last. */
        this.name = name;
        this.nameTime = -Infinity;
        /** What stands for it in the URL: the tid, as --only-tid takes it. */
        this.id = tid === null ? `row${index}` : String(tid);
        /** @type {Run[]} */
        this.runs = [];
        /** @type {Stretch[]} From context switches, in time order. */
        this.stretches = [];
        /** @type {{time: number, count: number}[]} */
        this.losses = [];
    }

    /**
     * @param {string} name
     * @param {number} time When it had that name.
     */
    rename(name, time) {
        if (name && time >= this.nameTime)
            [this.name, this.nameTime] = [name, time];
    }

    /** @param {number} event */
    runsOf(event) {
        return this.runs.filter(run => run.event === event);
    }
}

class Threads {
    /** @param {StoredProfile} stored */
    constructor(stored) {
        this.stored = stored;
        /** @type {Map<string, Lane>} */
        const lanes = new Map();
        /** @type {Map<StoredThread, Lane>} */
        this.laneOf = new Map(stored.threads.map(thread => {
            const key = [thread.input, thread.pid, thread.tid ?? thread.name].join();
            const lane = lanes.get(key) || new Lane(thread, lanes.size);
            lanes.set(key, lane);
            return [thread, lane];
        }));
        for (const run of stored.runs) {
            this.lane(run.thread).runs.push(run);
            this.lane(run.thread).rename(run.thread.name, stored.records.time[run.to - 1] || 0);
        }
        this.lanes = [...lanes.values()].sort((a, b) =>
            a.input - b.input || Number(a.pid) - Number(b.pid) || Number(a.tid) - Number(b.tid));
        this.hasTimes = stored.hasSingleSamples;
        /** By event, the usual time between two samples of a thread. */
        this.intervals = stored.events.map((_, event) => this.measureInterval(event));
        this.span = this.findSpan();
        this.readSwitches();
        this.readLosses();
    }

    /** @param {StoredThread} thread */
    lane(thread) {
        return /** @type {Lane} */ (this.laneOf.get(thread));
    }

    /** @param {number} event */
    measureInterval(event) {
        const {runs, records: {time}} = this.stored;
        const step = Math.ceil(time.length / INTERVALS_MEASURED);
        const intervals = [];
        for (const {from, to} of this.hasTimes ? runs.filter(run => run.event === event) : []) {
            for (let record = from + 1; record < to; record += step)
                intervals.push(time[record] - time[record - 1]);
        }
        return Math.max(intervals.sort((a, b) => a - b)[intervals.length >> 1] || 0, 1000);
    }

    /**
     * How long a sample is drawn: its weight if that is a time, else the usual interval.
     * @param {Run} run
     * @param {number} record
     */
    duration({event, to}, record) {
        const {events, records: {time, weight}} = this.stored;
        const usual = events[event].isTime ? weight[record] : this.intervals[event];
        const untilNext = record + 1 < to ? time[record + 1] - time[record] : Infinity;
        return untilNext <= MAX_JITTER * usual ? untilNext : usual;
    }

    /** @returns {Span} Whole microseconds, which hold every sample. */
    findSpan() {
        const {runs, records: {time}} = this.stored;
        let [start, end] = [Infinity, 0];
        for (const run of this.hasTimes ? runs : []) {
            start = Math.min(start, time[run.from]);
            end = Math.max(end, time[run.to - 1] + this.duration(run, run.to - 1));
        }
        return {start: Math.floor(Math.min(start, end) / 1000) * 1000,
            end: Math.floor(end / 1000 + 1) * 1000};
    }

    /**
     * Reads the columns `thread` and `time` of a table whose rows come thread by thread.
     * @param {string} table
     */
    readTimedRows(table) {
        const {stored} = this;
        const rows = stored.columns.numbers(`${table}.thread`);
        /** @type {Slice[]} */
        const slices = [];
        rows.forEach((row, at) => {
            if (row !== rows[at - 1])
                slices.push({from: at, to: at});
            slices[slices.length - 1].to++;
        });
        const times = stored.readTimes(stored.columns.signed(`${table}.time`), slices);
        return Array.from(rows, (row, at) =>
            ({lane: this.lane(stored.threads[row]), name: stored.threads[row].name,
                time: times[at], at}));
    }

    readSwitches() {
        const kinds = this.stored.columns.numbers("switch.kind");
        /** @type {Map<Lane, number>} The kind of each lane's latest switch. */
        const latest = new Map();
        const switches = this.readTimedRows("switch").sort((a, b) => a.time - b.time);
        for (const {lane, name, time, at} of switches) {
            lane.rename(name, time);
            const [kind, before] = [kinds[at], latest.get(lane)];
            if (before === SWITCH_EXIT && kind !== SWITCH_IN)
                continue;
            const last = lane.stretches[lane.stretches.length - 1];
            if (last && before !== SWITCH_EXIT) {
                last.end = time;
                // Two switches the same way mean that the one between them was lost.
                if ((kind === SWITCH_IN) === (before === SWITCH_IN))
                    lane.stretches.pop();
            }
            latest.set(lane, kind);
            if (kind === SWITCH_EXIT)
                continue;
            const state = kind === SWITCH_IN ? "running" :
                kind === SWITCH_PREEMPTED ? "preempted" : "waiting";
            lane.stretches.push({start: time, end: Math.max(time, this.span.end), state});
        }
    }

    readLosses() {
        const counts = this.stored.columns.numbers("loss.count");
        for (const {lane, time, at} of this.readTimedRows("loss"))
            lane.losses.push({time, count: counts[at]});
    }

    /**
     * Whether a span overlaps the time from a thread's first sample or switch to its last.
     * @param {Lane} lane
     * @param {Span} span
     */
    isAlive({runs, stretches}, {start, end}) {
        const {time} = this.stored.records;
        const moments = [...runs.flatMap(({from, to}) => [time[from], time[to - 1]]),
            ...stretches.length ? [stretches[0].start, stretches[stretches.length - 1].end] : []];
        return moments.some(moment => moment < end) && moments.some(moment => moment >= start);
    }

    /**
     * The stretches in which a thread did not run. Without switches, those without samples.
     * @param {Lane} lane
     * @param {number} event
     * @returns {Stretch[]}
     */
    gaps(lane, event) {
        if (lane.stretches.length)
            return lane.stretches.filter(stretch => stretch.state !== "running");
        const {time} = this.stored.records;
        /** @type {Stretch[]} */
        const gaps = [];
        for (const run of lane.runsOf(event)) {
            for (let record = run.from; record + 1 < run.to; record++) {
                const [start, end] = [time[record], time[record + 1]];
                if (end - start >= MIN_GAP_INTERVALS * this.duration(run, record) && end > start)
                    gaps.push({start, end, state: "unsampled"});
            }
        }
        return gaps;
    }

    /**
     * The thread's last sample up to a time, or its first from then on, of any event. Else -1.
     * @param {Lane} lane
     * @param {number} moment
     * @param {"before" | "after"} side
     */
    sampleNear(lane, moment, side) {
        const {time} = this.stored.records;
        const candidates = lane.runs.flatMap(run => {
            const record = side === "before" ? firstAtOrAfter(time, run, moment + 1) - 1 :
                firstAtOrAfter(time, run, moment);
            return record >= run.from && record < run.to ? [record] : [];
        });
        return candidates.sort((a, b) =>
            Math.abs(time[a] - moment) - Math.abs(time[b] - moment))[0] ?? -1;
    }
}
