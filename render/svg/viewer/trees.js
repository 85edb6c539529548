/* The trees of boxes that can be drawn from a profile.
 *
 * A tree puts stacks in an order, and each box stands for a run of them. A box's children are made
 * when they are first asked for, so the work follows what is on screen, not the profile's size. */
/* global Cost */
/* exported CalleeTree, CallerTree */

const NO_FRAME = -1;

class Box {
    /**
     * @param {Box | null} parent
     * @param {number} node One of the profile's nodes that the box stands for.
     * @param {number} from Its first place in the tree's order of stacks.
     */
    constructor(parent, node, from) {
        this.parent = parent;
        /** @type {number} */
        this.level = parent ? parent.level + 1 : 0;
        this.node = node;
        this.frame = NO_FRAME;
        this.from = from;
        this.to = from;
        this.start = 0;
        this.size = 0;
        /** @type {Box[] | null} */
        this.children = null;
        /** @type {Cost | null} */
        this.cost = null;
    }

    /** @param {Box} other */
    contains(other) {
        return other.level >= this.level && other.from >= this.from && other.from < this.to;
    }
}

class Tree {
    /**
     * @param {Profile} profile
     * @param {Int32Array} order Stacks.
     * @param {Float64Array} sizes The width of each stack, in any unit.
     */
    constructor(profile, order, sizes) {
        this.profile = profile;
        this.order = order;
        this.sizes = sizes;
        this.root = new Box(null, 0, 0);
        this.root.to = order.length;
        for (let at = 0; at < order.length; at++)
            this.root.size += sizes[order[at]];
    }

    /** @param {Box} box */
    cost(box) {
        return box.cost || (box.cost = this.costWhere(box, () => true));
    }

    /**
     * The cost of those of a box's stacks whose last node passes a test.
     * @param {Box} box
     * @param {(node: number) => boolean} test
     */
    costWhere(box, test) {
        const cost = new Cost();
        for (let at = box.from; at < box.to; at++) {
            if (test(this.profile.stacks.node[this.order[at]]))
                this.profile.addCost(cost, this.order[at]);
        }
        return cost;
    }

    /**
     * The event of a box's stacks, or null if they are of several.
     * @param {Box} box
     */
    eventOf(box) {
        const {events, stacks} = this.profile;
        const event = stacks.event[this.order[box.from]];
        for (let at = box.from; events.length > 1 && at < box.to; at++) {
            if (stacks.event[this.order[at]] !== event)
                return null;
        }
        return events[event] || null;
    }
}

/** Callers before callees: the flame graph, or in time order the flame chart. */
class CalleeTree extends Tree {
    /**
     * @param {Profile} profile
     * @param {Float64Array} sizes
     * @param {boolean} inTimeOrder
     */
    constructor(profile, sizes, inTimeOrder) {
        const {count, node} = profile.stacks;
        const order = new Int32Array(count).map((_, stack) => stack);
        if (profile.inTimeOrder && !inTimeOrder)
            order.sort((a, b) => node[a] - node[b]);
        super(profile, order, sizes);
        this.inTimeOrder = inTimeOrder;
    }

    /**
     * @param {Box} box
     * @returns {Box[]}
     */
    children(box) {
        if (box.children)
            return box.children;
        const {profile, order, sizes} = this;
        const {end, frame} = profile.nodes;
        const ends = profile.stacks.node;
        box.children = [];
        for (let at = box.from, start = box.start; at < box.to;) {
            const last = ends[order[at]];
            if (last === box.node) {
                start += this.inTimeOrder ? sizes[order[at]] : 0;
                at++;
                continue;
            }
            const first = box.node + 1;
            const node = last < end[first] ? first : profile.ancestorAt(last, box.level + 1);
            const child = new Box(box, node, at);
            let size = 0;
            for (; at < box.to && ends[order[at]] >= node && ends[order[at]] < end[node]; at++)
                size += sizes[order[at]];
            child.frame = frame[node];
            child.to = at;
            child.start = start;
            child.size = size;
            start += size;
            box.children.push(child);
        }
        return box.children;
    }

    /**
     * All the frames that a box shows.
     * @param {Box} box
     */
    framesOf(box) {
        return [...new Set(this.profile.framesAt(box.node))];
    }

    /**
     * @param {Box} box
     * @returns {Cost | null}
     */
    selfCost(box) {
        return this.costWhere(box, node => node === box.node);
    }

    /**
     * Whether the box, or one on the way to it or beyond it, matches.
     * @param {Box} box
     * @param {Matches} matches
     */
    holds(box, matches) {
        for (let at = box.from; at < box.to; at++) {
            if (matches.outermost[this.profile.stacks.node[this.order[at]]])
                return true;
        }
        return false;
    }
}

/** Callees before callers: from every leaf, or from one function. */
class CallerTree extends Tree {
    /**
     * @param {Profile} profile
     * @param {Float64Array} sizes
     * @param {number | null} name The function's. Its innermost call in a stack counts.
     * @param {boolean} inTimeOrder
     */
    constructor(profile, sizes, name, inTimeOrder) {
        const {count, parent} = profile.nodes;
        const innermost = new Int32Array(count);
        for (let node = 1; node < count; node++) {
            const isStart = name === null || profile.nameAt(node) === name;
            innermost[node] = isStart ? node : innermost[parent[node]];
        }
        const starts = profile.stacks.node.map(node => innermost[node]);
        const all = starts.map((_, stack) => stack);
        super(profile, name === null ? all : all.filter(stack => starts[stack] > 0), sizes);
        this.starts = starts;
        /** The node that each stack has climbed to. */
        this.reached = new Int32Array(starts.length);
        /** Frames down to the event's stay at the root, since events cannot be summed. */
        this.pinned = profile.events.length > 1 ? 1 : 0;
        this.inTimeOrder = inTimeOrder;
    }

    /**
     * The depth of the node that a stack shows at a level, or 0 if it ends before that.
     * @param {number} stack
     * @param {number} level
     */
    depthAt(stack, level) {
        const length = this.profile.nodes.depth[this.starts[stack]];
        if (level > length)
            return 0;
        return level <= this.pinned ? level : length - (level - this.pinned - 1);
    }

    /**
     * Takes a box's stacks one frame further, and groups them by its name: -1 for those that end.
     * The groups are from left to right.
     * @param {Box} box
     */
    climb(box) {
        const {profile, reached, starts} = this;
        /** @type {{name: number, stacks: number[]}[]} */
        const groups = [];
        /** @type {Map<number, number[]>} The groups that a stack can still join. */
        const open = new Map();
        for (let at = box.from; at < box.to; at++) {
            const stack = this.order[at];
            const below = box.level > this.pinned ? reached[stack] : starts[stack];
            const depth = this.depthAt(stack, box.level + 1);
            reached[stack] = depth && profile.ancestorAt(below, depth);
            const name = depth ? profile.nameAt(reached[stack]) : -1;
            let stacks = open.get(name);
            if (!stacks) {
                if (this.inTimeOrder)
                    open.clear();
                open.set(name, stacks = []);
                groups.push({name, stacks});
            }
            stacks.push(stack);
        }
        /** @param {number} name */
        const key = name => name < 0 ? "\uffff" : profile.columns.string(name);
        if (this.inTimeOrder)
            return groups;
        return groups.sort((a, b) => key(a.name) < key(b.name) ? -1 : 1);
    }

    /**
     * @param {Box} box
     * @returns {Box[]}
     */
    children(box) {
        if (box.children)
            return box.children;
        box.children = [];
        let at = box.from;
        let start = box.start;
        for (const {name, stacks} of this.climb(box)) {
            const child = new Box(box, this.reached[stacks[0]], at);
            for (const stack of stacks) {
                this.order[at++] = stack;
                child.size += this.sizes[stack];
            }
            child.start = start;
            start += child.size;
            if (name < 0)
                continue;
            child.frame = this.profile.nodes.frame[child.node];
            child.to = at;
            box.children.push(child);
        }
        return box.children;
    }

    /** @param {Box} box */
    framesOf(box) {
        const {profile} = this;
        const nodes = new Set(this.order.subarray(box.from, box.to).map(stack =>
            profile.ancestorAt(this.starts[stack], this.depthAt(stack, box.level))));
        return [...new Set([...nodes].flatMap(node => [...profile.framesAt(node)]))];
    }

    /**
     * A box here is a caller, so none of its cost is its own.
     * @returns {Cost | null}
     */
    selfCost() {
        return null;
    }

    /**
     * Whether the box, or one beyond it, matches.
     * @param {Box} box
     * @param {Matches} matches
     */
    holds(box, matches) {
        for (let at = box.from; at < box.to; at++) {
            const stack = this.order[at];
            const depth = matches.outermost[this.starts[stack]];
            if (depth && (box.level <= this.pinned || depth <= this.depthAt(stack, box.level)))
                return true;
        }
        return false;
    }
}

/** @typedef {CalleeTree | CallerTree} BoxTree */
