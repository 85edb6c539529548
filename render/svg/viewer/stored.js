/* The reader of the stored profile (docs/stored-profile.md), for the SVG and for the page.
 *
 * The file's stacks hold code only. The reader puts them under their root frames (event, input and
 * thread), which gives the calling context tree: context 0 is the root, and each other context is
 * one frame under an earlier context. */
/* exported StoredProfile, orderByKey */

/**
 * The records from `from` up to `to`.
 * @typedef {{from: number, to: number}} Slice
 */

/**
 * The records of one event on one thread. Single samples are in time order.
 * @typedef {Slice & {thread: StoredThread, event: number}} Run
 */

/**
 * A thread has one of these for each name that it had.
 * @typedef {Object} StoredThread
 * @property {number} input
 * @property {number | null} pid
 * @property {number | null} tid
 * @property {string} name
 * @property {boolean} isBaseline
 * @property {number[]} roots Its root frames, each plus one, or 0 for none.
 */

/**
 * The indices of the keys in the order of the keys: a stable counting sort.
 * @param {Int32Array} keys
 * @param {number} limit Above every key.
 */
function orderByKey(keys, limit) {
    const starts = new Int32Array(limit + 1);
    for (let index = 0; index < keys.length; index++)
        starts[keys[index] + 1]++;
    for (let key = 1; key < limit; key++)
        starts[key] += starts[key - 1];
    const order = new Int32Array(keys.length);
    for (let index = 0; index < keys.length; index++)
        order[starts[keys[index]]++] = index;
    return order;
}

/** A tree that grows one node at a time. */
class ContextTree {
    /** @param {number} room */
    constructor(room) {
        this.count = 1;
        this.frame = new Int32Array(room + 1);
        this.parent = new Int32Array(room + 1);
    }

    /**
     * @param {number} parent
     * @param {number} frame
     */
    add(parent, frame) {
        if (this.count === this.frame.length) {
            for (const column of /** @type {const} */ (["frame", "parent"])) {
                const larger = new Int32Array(2 * this.count);
                larger.set(this[column]);
                this[column] = larger;
            }
        }
        this.frame[this.count] = frame;
        this.parent[this.count] = parent;
        return this.count++;
    }
}

class StoredProfile {
    /**
     * @param {Columns} columns
     * @param {Settings} settings
     */
    constructor(columns, settings) {
        this.columns = columns;
        this.settings = settings;
        this.decimals = columns.numbers("profile.decimals")[0];
        /** Whether each record is one sample, and not the sum of a stack's. */
        this.hasSingleSamples = columns.numbers("profile.single_samples")[0] > 0;
        const paths = columns.numbers("object.path");
        this.frames = {
            name: columns.numbers("viewer.name"),
            paint: columns.numbers("viewer.paint"),
            inKernel: columns.numbers("viewer.in_kernel"),
            role: columns.numbers("viewer.role"),
            withoutRuntime: columns.numbers("viewer.without_runtime"),
            functionName: columns.numbers("location.name"),
            root: columns.numbers("location.root"),
            kind: columns.numbers("location.kind"),
            method: columns.numbers("location.method"),
            cause: columns.numbers("location.cause"),
            inlined: columns.numbers("location.inlined"),
            object: columns.numbers("location.object").map(row => row && paths[row - 1]),
        };
        const units = columns.texts("event.unit");
        this.events = columns.texts("event.name").map((name, event) =>
            ({name, unit: settings.countName ?? (units[event] || settings.plainUnit),
                isTime: units[event] === "ns"}));
        this.threads = this.readThreads();
        this.runs = this.readRuns();
        const weight = this.sumWithinRuns(columns.signed("record.weight"));
        this.records = {
            weight,
            samples: columns.numbers("record.samples"),
            /** In nanoseconds from the input's first sample. Empty without single samples. */
            time: this.readTimes(columns.signed("record.time"), this.runs),
            /** An index into `leaves`. */
            leaf: new Int32Array(weight.length),
        };
        this.contexts = new ContextTree(columns.seek("node.caller") + 3 * this.runs.length);
        /** The contexts at which stacks end. Each has the stacks of one event. */
        this.leaves = this.readStacks();
    }

    /** @returns {StoredThread[]} */
    readThreads() {
        const {columns} = this;
        const [pids, tids] = [columns.ids("thread.pid"), columns.ids("thread.tid")];
        const names = columns.texts("thread.name");
        const isBaseline = columns.numbers("input.baseline");
        const roots = [columns.numbers("viewer.input_root"), columns.numbers("viewer.thread_root")];
        return Array.from(columns.numbers("thread.input"), (input, row) => ({
            input, pid: pids[row], tid: tids[row], name: names[row],
            isBaseline: isBaseline[input] > 0, roots: roots.map(column => column[row]),
        }));
    }

    /** @returns {Run[]} */
    readRuns() {
        const events = this.columns.numbers("run.event");
        const lengths = this.columns.numbers("run.records");
        let end = 0;
        return Array.from(this.columns.numbers("run.thread"), (thread, row) => ({
            thread: this.threads[thread], event: events[row], from: end, to: end += lengths[row],
        }));
    }

    /**
     * Turns differences from the row before into values.
     * @param {Float64Array} values
     * @param {Slice[]} runs The first row of each is a difference from 0.
     */
    sumWithinRuns(values, runs = this.runs) {
        for (const {from, to} of runs) {
            for (let row = from + 1; row < Math.min(to, values.length); row++)
                values[row] += values[row - 1];
        }
        return values;
    }

    /**
     * @param {Float64Array} differences
     * @param {Slice[]} runs
     */
    readTimes(differences, runs) {
        const times = this.sumWithinRuns(differences, runs);
        if (!this.columns.numbers("profile.coarse_times")[0])
            return times;
        for (let row = 0; row < times.length; row++)
            times[row] = Math.floor(times[row] / 2) * 1000;
        return times;
    }

    /**
     * A column in which the nth 0 stands for n.
     * @param {string} name
     */
    readReferences(name) {
        const values = this.columns.numbers(name);
        for (let row = 0, used = 0; row < values.length; row++)
            values[row] = values[row] || ++used;
        return values;
    }

    /** The runs that share an event and their root frames. */
    groupRuns() {
        const eventRoots = this.columns.numbers("viewer.event_root");
        /** @type {Map<string, {event: number, roots: number[], runs: Run[]}>} */
        const groups = new Map();
        for (const run of this.runs) {
            const roots = [eventRoots[run.event], ...run.thread.roots].filter(Boolean);
            const key = [run.event, ...roots].join();
            const group = groups.get(key) || {event: run.event, roots, runs: []};
            groups.set(key, group);
            group.runs.push(run);
        }
        return groups.values();
    }

    /** Fills in `contexts` and `records.leaf`, and returns the leaves. */
    readStacks() {
        const {columns, contexts, records} = this;
        const callers = columns.numbers("node.caller");
        const locations = this.readReferences("node.location");
        const stackNodes = columns.signed("stack.node");
        this.sumWithinRuns(stackNodes, [{from: 0, to: stackNodes.length}]);
        const stacks = this.readReferences("record.stack");
        const emptyFrame = columns.numbers("viewer.empty_stack")[0] - 1;
        /** @type {{context: number[], event: number[]}} */
        const leaves = {context: [], event: []};
        // By node. A value from an earlier group is lower than any of this group.
        const contextOf = new Int32Array(callers.length + 1);
        const leafOf = new Int32Array(callers.length + 1).fill(-1);
        const unseen = new Int32Array(callers.length + 1);
        for (const {event, roots, runs} of this.groupRuns()) {
            const [firstContext, firstLeaf] = [contexts.count, leaves.context.length];
            contextOf[0] = roots.reduce((parent, frame) => contexts.add(parent, frame - 1), 0);
            /** @param {number} node */
            const addLeaf = node => {
                let count = 0;
                for (; node && contextOf[node] < firstContext; node -= callers[node - 1])
                    unseen[count++] = node;
                let context = contextOf[node];
                while (count--) {
                    node = unseen[count];
                    contextOf[node] = context = contexts.add(context, locations[node - 1] - 1);
                }
                leaves.event.push(event);
                return leaves.context.push(context || contexts.add(0, emptyFrame)) - 1;
            };
            for (const {from, to} of runs) {
                for (let record = from; record < to; record++) {
                    const node = stackNodes[stacks[record] - 1];
                    if (leafOf[node] < firstLeaf)
                        leafOf[node] = addLeaf(node);
                    records.leaf[record] = leafOf[node];
                }
            }
        }
        return {context: Int32Array.from(leaves.context), event: Int32Array.from(leaves.event)};
    }

    /**
     * @param {number} frame
     * @param {"name" | "kind" | "root" | "object" | "method" | "cause"} column
     */
    text(frame, column) {
        return this.columns.string(this.frames[column][frame]);
    }

    /**
     * Whether a frame is a function, and not a label or a mark for missing callers.
     * @param {number} frame
     */
    isCode(frame) {
        const kind = this.text(frame, "kind");
        return kind !== "gap" && kind !== "label";
    }
}
