/* What one flame graph shows: a call tree, and weighted stacks that end at its nodes. */
/* global Comparison, nameInUrl */
/* exported Profile, Cost, sumRecords, listRecords */

/** What some stacks weigh. The baseline is the "before" of a comparison. */
class Cost {
    constructor() {
        this.weight = 0;
        this.samples = 0;
        this.baseline = 0;
        this.baselineSamples = 0;
    }

    /** @param {Cost} other */
    add(other) {
        this.weight += other.weight;
        this.samples += other.samples;
        this.baseline += other.baseline;
        this.baselineSamples += other.baselineSamples;
        return this;
    }
}

/** @typedef {{name: string, unit: string, cost: Cost}} ProfileEvent */

/**
 * Where the stacks of a flame chart lie in time, in nanoseconds.
 * @typedef {{start: number, end: number, starts: Float64Array, durations: Float64Array}} TimeAxis
 */

/** The columns of a list of stacks. */
class Stacks {
    /** @param {number} room */
    constructor(room) {
        this.count = 0;
        this.node = new Int32Array(room);
        this.context = new Int32Array(room);
        this.event = new Int32Array(room);
        this.weight = new Float64Array(room);
        this.samples = new Float64Array(room);
        this.baseline = new Uint8Array(room);
        /** In time order: the stack's record, and whether it shares no box with the one before. */
        this.record = new Int32Array(room);
        this.startsBox = new Uint8Array(room);
    }

    /**
     * Returns the new stack.
     * @param {CallTree} callTree
     * @param {number} leaf
     * @param {number} weight
     * @param {number} samples
     */
    add({nodeOf, stored: {leaves}}, leaf, weight, samples) {
        this.context[this.count] = leaves.context[leaf];
        this.node[this.count] = nodeOf[leaves.context[leaf]];
        this.event[this.count] = leaves.event[leaf];
        this.weight[this.count] = weight;
        this.samples[this.count] = samples;
        return this.count++;
    }
}

/**
 * Sums the records with equal stacks, in the preorder of their nodes.
 * @param {CallTree} callTree
 * @param {Slice[]} slices
 * @param {Slice[]} baseline
 */
function sumRecords(callTree, slices, baseline = []) {
    const {records} = callTree.stored;
    const {leafOrder, isDropped} = callTree;
    const sides = (baseline.length ? [slices, baseline] : [slices]).map(side => {
        const weights = new Float64Array(leafOrder.length);
        const samples = new Float64Array(leafOrder.length);
        for (const {from, to} of side) {
            for (let record = from; record < to; record++) {
                weights[records.leaf[record]] += records.weight[record];
                samples[records.leaf[record]] += records.samples[record];
            }
        }
        return {weights, samples};
    });
    const stacks = new Stacks(leafOrder.length * sides.length);
    for (let at = 0; at < leafOrder.length; at++) {
        const leaf = leafOrder[at];
        for (let side = 0; side < sides.length && !isDropped[leaf]; side++) {
            const {weights, samples} = sides[side];
            if (weights[leaf] || samples[leaf])
                stacks.baseline[stacks.add(callTree, leaf, weights[leaf], samples[leaf])] = side;
        }
    }
    return stacks;
}

/**
 * A stack for each record, in the order given. No box spans two slices.
 * @param {CallTree} callTree
 * @param {Slice[]} slices
 */
function listRecords(callTree, slices) {
    const {leaf, weight, samples} = callTree.stored.records;
    const stacks = new Stacks(slices.reduce((sum, {from, to}) => sum + to - from, 0));
    for (const {from, to} of slices) {
        stacks.startsBox[stacks.count] = 1;
        for (let record = from; record < to; record++) {
            if (callTree.isDropped[leaf[record]])
                continue;
            const stack = stacks.add(callTree, leaf[record], weight[record], samples[record]);
            stacks.record[stack] = record;
        }
    }
    return stacks;
}

class Profile {
    /**
     * @param {CallTree} callTree
     * @param {Stacks} stacks
     * @param {Object} options
     * @param {number} [options.event] The event of all the stacks, if it is one of several.
     * @param {ComparisonSettings} [options.comparison]
     * @param {boolean} [options.inTimeOrder]
     * @param {TimeAxis} [options.axis]
     */
    constructor(callTree, stacks, {event, comparison, inTimeOrder = false, axis} = {}) {
        const {stored} = callTree;
        this.callTree = callTree;
        this.stored = stored;
        this.nodes = callTree.nodes;
        this.names = callTree.names;
        this.stacks = stacks;
        this.inTimeOrder = inTimeOrder;
        this.axis = axis || null;
        stacks.node = stacks.node.subarray(0, stacks.count);
        const events = comparison ? [{name: "", unit: comparison.unitAfter}] :
            event === undefined ? stored.events : [stored.events[event]];
        if (events.length === 1)
            stacks.event.fill(0);
        /** @type {ProfileEvent[]} */
        this.events = events.map(({name, unit}) => ({name, unit, cost: new Cost()}));
        for (let stack = 0; stack < stacks.count; stack++)
            this.addCost(this.events[stacks.event[stack]].cost, stack);
        this.comparison = comparison ?
            new Comparison(comparison, this.events[0].cost, stored.settings.noiseDeviations) : null;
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

    /** @param {number} frame */
    nameOf(frame) {
        return this.stored.columns.string(this.names[frame]);
    }

    /**
     * The id of the name that a URL holds, or 0.
     * @param {string} text
     */
    findName(text) {
        const {columns} = this.stored;
        return (text && this.names.find(id => nameInUrl(columns.string(id)) === text)) || 0;
    }

    /**
     * The id of the name that a node shows.
     * @param {number} node
     */
    nameAt(node) {
        return this.names[this.nodes.frame[node]];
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
        const frames = new Uint8Array(this.names.length);
        for (let frame = 0; frame < frames.length; frame++)
            frames[frame] = Number(test(frame));
        const {count, frame, parent, depth} = this.nodes;
        const outermost = new Int32Array(count);
        for (let node = 1; node < count; node++)
            outermost[node] = outermost[parent[node]] || (frames[frame[node]] ? depth[node] : 0);
        return {frames, outermost};
    }

    /** @param {(name: number) => boolean} test Takes the id of a frame's name. */
    matchNames(test) {
        return this.match(frame => test(this.names[frame]));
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
