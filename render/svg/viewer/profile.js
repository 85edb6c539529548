/* The profile: a tree of nodes, each showing a frame, and weighted stacks that end at nodes. */
/* exported Profile, Cost */

/** What some stacks weigh. The baseline is the "before" of a comparison. */
class Cost {
    constructor() {
        this.weight = 0;
        this.samples = 0;
        this.baseline = 0;
        this.baselineSamples = 0;
    }
}

/** @typedef {{name: string, unit: string, cost: Cost}} ProfileEvent */

class Profile {
    /**
     * @param {Columns} columns
     * @param {Settings} settings
     */
    constructor(columns, settings) {
        this.columns = columns;
        this.decimals = columns.numbers("profile.decimals")[0];
        this.inTimeOrder = columns.seek("sample.entry") > 0;

        const name = columns.numbers("viewer.name");
        const paths = columns.numbers("object.path");
        this.frames = {
            name,
            paint: columns.numbers("viewer.paint"),
            root: columns.numbers("location.root"),
            kind: columns.numbers("location.kind"),
            method: columns.numbers("location.method"),
            cause: columns.numbers("location.cause"),
            inlined: columns.numbers("location.inlined"),
            object: columns.numbers("location.object").map(row => row && paths[row - 1]),
        };
        this.nodes = Profile.readNodes(columns, name, this.frames.inlined);
        const entries = Profile.readEntries(columns, this.nodes.merged);
        this.entries = entries;
        /** @type {Float64Array | null} The total weight of each stored node, once it is needed. */
        this.storedWeights = null;
        this.stacks = this.inTimeOrder ? Profile.readSamples(columns, entries) : entries;

        const units = columns.numbers("event.unit");
        /** @type {ProfileEvent[]} */
        this.events = Array.from(columns.numbers("event.name"), (id, event) => ({
            name: columns.string(id),
            unit: settings.countName ?? (columns.string(units[event]) || settings.plainUnit),
            cost: new Cost(),
        }));
        if (settings.comparison) {
            this.events = [{name: "", unit: settings.comparison.unitAfter, cost: new Cost()}];
            this.stacks.event.fill(0);
        }
        for (let stack = 0; stack < this.stacks.count; stack++)
            this.addCost(this.events[this.stacks.event[stack]].cost, stack);
    }

    /**
     * Merges the stored nodes that show one name under one parent, which lie side by side.
     *
     * Node 0 is the root. The others are in preorder, so those from n up to end[n] are n's subtree.
     * Its frames are those of storedFrame from firstStored[n] up to firstStored[n + 1].
     * @param {Columns} columns
     * @param {Float64Array} names By frame.
     * @param {Float64Array} inlined
     */
    static readNodes(columns, names, inlined) {
        const callers = columns.numbers("node.caller");
        const locations = columns.numbers("node.location");
        const room = callers.length + 2;
        const [merged, storedFrame, firstStored, frame, parent, depth, end] =
            Array.from({length: 7}, () => new Int32Array(room));
        let count = 1;
        for (let stored = 1, used = 0; stored <= callers.length; stored++) {
            const shown = (locations[stored - 1] || ++used) - 1;
            const caller = merged[stored - callers[stored - 1]];
            const last = count - 1;
            if (!last || parent[last] !== caller || names[frame[last]] !== names[shown]) {
                firstStored[count] = stored;
                frame[count] = shown;
                parent[count] = caller;
                depth[count++] = depth[caller] + 1;
            } else if (inlined[frame[last]]) {
                frame[last] = shown;
            }
            storedFrame[stored] = shown;
            merged[stored] = count - 1;
        }
        firstStored[count] = callers.length + 1;
        for (let node = count - 1; node >= 0; node--) {
            end[node] = end[node] || node + 1;
            end[parent[node]] = end[parent[node]] || end[node];
        }
        return {count, frame, parent, depth, end, merged, callers, storedFrame, firstStored};
    }

    /**
     * @param {Columns} columns
     * @param {Int32Array} merged The node of each stored node.
     */
    static readEntries(columns, merged) {
        const steps = columns.numbers("entry.node");
        const stored = new Int32Array(steps.length);
        for (let entry = 0, at = 0; entry < steps.length; entry++) {
            at += steps[entry] & 1 ? -(steps[entry] + 1) / 2 : steps[entry] / 2;
            stored[entry] = at;
        }
        const inputs = columns.numbers("thread.input");
        const isBaseline = columns.numbers("input.baseline");
        const thread = columns.numbers("entry.thread");
        return {
            count: steps.length,
            node: stored.map(at => merged[at]),
            stored,
            thread,
            weight: columns.numbers("entry.weight"),
            samples: columns.numbers("entry.samples"),
            event: columns.numbers("entry.event"),
            baseline: isBaseline[0] ? thread.map(id => isBaseline[inputs[id]]) :
                new Float64Array(0),
        };
    }

    /**
     * A stack for each sample, thread by thread and then in time order.
     * @param {Columns} columns
     * @param {ReturnType<typeof Profile.readEntries>} entries
     */
    static readSamples(columns, entries) {
        const entry = columns.numbers("sample.entry");
        const weight = columns.numbers("sample.weight");
        const {event, thread} = entries;
        const order = entry.map((_, sample) => sample).sort((a, b) =>
            event[entry[a]] - event[entry[b]] || thread[entry[a]] - thread[entry[b]] || a - b);
        return {
            count: order.length,
            node: Int32Array.from(order, sample => entries.node[entry[sample]]),
            weight: order.map(sample => weight[sample]),
            samples: order.map(sample => Math.min(entries.samples[entry[sample]], 1)),
            event: order.map(sample => event[entry[sample]]),
            baseline: entries.baseline,
        };
    }

    /**
     * All the frames that were merged into a node.
     * @param {number} node
     */
    framesAt(node) {
        const {storedFrame, firstStored} = this.nodes;
        return storedFrame.subarray(firstStored[node], firstStored[node + 1]);
    }

    /**
     * The total weight of each of framesAt(node).
     * @param {number} node
     */
    frameWeightsAt(node) {
        const {callers, firstStored} = this.nodes;
        if (!this.storedWeights) {
            const weights = this.storedWeights = new Float64Array(callers.length + 1);
            for (let entry = 0; entry < this.entries.count; entry++)
                weights[this.entries.stored[entry]] += this.entries.weight[entry];
            for (let stored = callers.length; stored > 0; stored--)
                weights[stored - callers[stored - 1]] += weights[stored];
        }
        return this.storedWeights.subarray(firstStored[node], firstStored[node + 1]);
    }

    /**
     * @param {Cost} cost
     * @param {number} stack
     */
    addCost(cost, stack) {
        if (this.stacks.baseline[stack]) {
            cost.baseline += this.stacks.weight[stack];
            cost.baselineSamples += this.stacks.samples[stack];
        } else {
            cost.weight += this.stacks.weight[stack];
            cost.samples += this.stacks.samples[stack];
        }
    }

    /**
     * @param {number} frame
     * @param {"name" | "kind" | "root" | "object" | "method" | "cause"} column
     */
    text(frame, column) {
        return this.columns.string(this.frames[column][frame]);
    }

    /**
     * The id of the name that a node shows.
     * @param {number} node
     */
    nameAt(node) {
        return this.frames.name[this.nodes.frame[node]];
    }

    /**
     * @param {number} node
     * @param {number} depth
     */
    ancestorAt(node, depth) {
        while (this.nodes.depth[node] > depth)
            node = this.nodes.parent[node];
        return node;
    }

    /**
     * Finds the frames that pass a test. `outermost` has, for each node, the depth of the outermost
     * such frame on the way to it, or 0.
     * @param {(frame: number) => boolean} test
     * @returns {Matches}
     */
    match(test) {
        const frames = new Uint8Array(this.frames.name.length);
        for (let frame = 0; frame < frames.length; frame++)
            frames[frame] = Number(test(frame));
        const {count, frame, parent, depth} = this.nodes;
        const outermost = new Int32Array(count);
        for (let node = 1; node < count; node++)
            outermost[node] = outermost[parent[node]] || (frames[frame[node]] ? depth[node] : 0);
        return {frames, outermost};
    }

    /**
     * Finds the frames whose name passes a test, which sees each name once.
     * @param {(name: string) => boolean} test
     */
    matchNames(test) {
        const verdicts = new Int8Array(this.columns.strings.length);
        return this.match(frame => {
            const name = this.frames.name[frame];
            verdicts[name] = verdicts[name] || (test(this.columns.string(name)) ? 1 : -1);
            return verdicts[name] > 0;
        });
    }

    /**
     * For one event, the cost of the stacks that hold a match, and of those that end in one.
     * @param {Matches} matches
     * @param {number} event
     */
    costOf(matches, event) {
        const total = new Cost();
        const self = new Cost();
        for (let stack = 0; stack < this.stacks.count; stack++) {
            const node = this.stacks.node[stack];
            if (!matches.outermost[node] || this.stacks.event[stack] !== event)
                continue;
            this.addCost(total, stack);
            if (matches.frames[this.nodes.frame[node]])
                this.addCost(self, stack);
        }
        return {total, self};
    }
}

/** @typedef {{frames: Uint8Array, outermost: Int32Array}} Matches */
