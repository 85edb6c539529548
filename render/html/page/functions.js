/* Costs by function, counted as `reflame report` counts them: functions of one name are apart if
 * their objects differ, and a recursive function counts once in each stack. */
/* global Cost, nameInUrl */
/* exported FunctionIndex, FunctionCalls, NO_FUNCTION */

const NO_FUNCTION = -1;

/** @typedef {{id: number, self: Cost, total: Cost}} FunctionCost */

class FunctionIndex {
    /** @param {CallTree} callTree */
    constructor(callTree) {
        this.callTree = callTree;
        const {names, stored} = callTree;
        const {kind, object, root} = stored.frames;
        /** @type {number[]} By function, one of its frames. */
        this.frames = [];
        /** @type {Map<number, number[]>} By the id of a name, its functions. */
        this.byName = new Map();
        this.ofFrame = new Int32Array(names.length).map((_, frame) => {
            if (root[frame])
                return NO_FUNCTION;
            const namesakes = this.byName.get(names[frame]) || [];
            const known = namesakes.find(id => kind[this.frames[id]] === kind[frame] &&
                (object[this.frames[id]] === object[frame] || !stored.isCode(frame)));
            if (known !== undefined)
                return known;
            this.byName.set(names[frame], [...namesakes, this.frames.length]);
            return this.frames.push(frame) - 1;
        });
        /** @type {Int32Array | null} */
        this.outermost = null;
    }

    /** @param {number} id */
    nameId(id) {
        return this.callTree.names[this.frames[id]];
    }

    /** @param {number} id */
    name(id) {
        return this.callTree.stored.columns.string(this.nameId(id));
    }

    /** @param {number} id */
    object(id) {
        const {stored} = this.callTree;
        return stored.isCode(this.frames[id]) ? stored.text(this.frames[id], "object") : "";
    }

    /**
     * The function in which a context's own cost is shown.
     * @param {number} context
     */
    at(context) {
        const shown = this.callTree.shownAs[context];
        return shown ? this.ofFrame[this.callTree.contexts.frame[shown]] : NO_FUNCTION;
    }

    /**
     * The changes of the view that choose a function.
     * @param {number} id
     * @returns {View}
     */
    choose(id) {
        if (id === NO_FUNCTION)
            return {function: "", object: ""};
        const isAmbiguous = (this.byName.get(this.nameId(id)) || []).length > 1;
        return {function: nameInUrl(this.name(id)), object: isAmbiguous ? this.object(id) : "",
            line: ""};
    }

    /** @param {View} view */
    chosen(view) {
        const ids = !view.function ? [] :
            [...this.frames.keys()].filter(id => nameInUrl(this.name(id)) === view.function);
        return ids.find(id => this.object(id) === view.object) ?? ids[0] ?? NO_FUNCTION;
    }

    /** By context: its function if no caller is in the same one, else NO_FUNCTION. */
    findOutermost() {
        const {shownAs, contexts: {count, parent}} = this.callTree;
        const [firstChild, nextSibling] = [new Int32Array(count), new Int32Array(count)];
        for (let context = count - 1; context > 0; context--) {
            nextSibling[context] = firstChild[parent[context]];
            firstChild[parent[context]] = context;
        }
        const outermost = new Int32Array(count).fill(NO_FUNCTION);
        const isOnPath = new Uint8Array(this.frames.length);
        for (let context = firstChild[0]; context;) {
            const id = shownAs[context] === context ? this.at(context) : NO_FUNCTION;
            if (id !== NO_FUNCTION && !isOnPath[id]) {
                isOnPath[id] = 1;
                outermost[context] = id;
            }
            let next = firstChild[context];
            for (; context && !next; context = parent[context]) {
                if (outermost[context] !== NO_FUNCTION)
                    isOnPath[outermost[context]] = 0;
                next = nextSibling[context];
            }
            context = next;
        }
        return outermost;
    }

    /**
     * Each function's self cost, which is much cheaper to find than its total.
     * @param {Profile} profile
     */
    selfCosts(profile) {
        /** @type {Map<number, Cost>} */
        const costs = new Map();
        for (let stack = 0; stack < profile.stacks.count; stack++) {
            const id = this.at(profile.stacks.context[stack]);
            let cost = costs.get(id);
            if (!cost)
                costs.set(id, cost = new Cost());
            profile.addCost(cost, stack);
        }
        costs.delete(NO_FUNCTION);
        return costs;
    }

    /**
     * By function, the sum of one column over the stacks of one side that hold it.
     * @param {Profile} profile
     * @param {Float64Array} column By stack.
     * @param {number} isBaseline
     */
    sumTotals({stacks, callTree: {contexts: {count, parent}}}, column, isBaseline) {
        const outermost = this.outermost || (this.outermost = this.findOutermost());
        const below = new Float64Array(count);
        for (let stack = 0; stack < stacks.count; stack++) {
            if (stacks.baseline[stack] === isBaseline)
                below[stacks.context[stack]] += column[stack];
        }
        const totals = new Float64Array(this.frames.length);
        for (let context = count - 1; context > 0; context--) {
            if (!below[context])
                continue;
            below[parent[context]] += below[context];
            if (outermost[context] !== NO_FUNCTION)
                totals[outermost[context]] += below[context];
        }
        return totals;
    }

    /**
     * @param {Profile} profile
     * @returns {FunctionCost[]}
     */
    costs(profile) {
        const {weight, samples} = profile.stacks;
        const selfCosts = this.selfCosts(profile);
        const [weights, counts] = [weight, samples].map(all => this.sumTotals(profile, all, 0));
        const baselines = profile.comparison ? this.sumTotals(profile, weight, 1) : [];
        return [...this.frames.keys()].filter(id => weights[id] || counts[id] || baselines[id])
            .map(id => ({id, self: selfCosts.get(id) || new Cost(), total: Object.assign(new Cost(),
                {weight: weights[id], samples: counts[id], baseline: baselines[id] || 0})}));
    }
}

/** One function's place in the stacks. */
class FunctionCalls {
    /**
     * @param {FunctionIndex} index
     * @param {number} id
     */
    constructor(index, id) {
        this.index = index;
        this.id = id;
        const {shownAs, contexts: {count, parent}, stored: {leaves}} = index.callTree;
        /** By context, the nearest on the way to the root that is the function or its callee. */
        this.nearest = new Int32Array(count);
        for (let context = 1; context < count; context++) {
            const isNear = shownAs[context] === context &&
                (index.at(context) === id || index.at(parent[context]) === id);
            this.nearest[context] = isNear ? context : this.nearest[parent[context]];
        }
        /** By leaf, whether its stack holds the function. */
        this.isInLeaf = Uint8Array.from(leaves.context,
            context => Number(this.nearest[context] > 0));
    }

    /**
     * Sums stacks by the keys of their contexts near the function. A stack counts once for a key.
     * @param {Profile} profile
     * @param {(context: number) => number} keyOf NO_FUNCTION for none.
     */
    sumBy(profile, keyOf) {
        const {nearest} = this;
        const {stacks, callTree: {contexts: {parent}}} = profile;
        /** @type {Map<number, {cost: Cost, lastStack: number}>} */
        const sums = new Map();
        for (let stack = 0; stack < stacks.count; stack++) {
            for (let at = nearest[stacks.context[stack]]; at; at = nearest[parent[at]]) {
                const key = keyOf(at);
                if (key === NO_FUNCTION)
                    continue;
                let sum = sums.get(key);
                if (!sum)
                    sums.set(key, sum = {cost: new Cost(), lastStack: -1});
                if (sum.lastStack !== stack)
                    profile.addCost(sum.cost, stack);
                sum.lastStack = stack;
            }
        }
        return new Map([...sums].map(([key, {cost}]) => [key, cost]));
    }

    /** @param {Profile} profile */
    costs(profile) {
        const {id, index} = this;
        const {parent} = profile.callTree.contexts;
        const [total, self] = [new Cost(), new Cost()];
        for (let stack = 0; stack < profile.stacks.count; stack++) {
            if (this.nearest[profile.stacks.context[stack]])
                profile.addCost(total, stack);
            if (index.at(profile.stacks.context[stack]) === id)
                profile.addCost(self, stack);
        }
        return {
            total, self,
            callers: this.sumBy(profile, context =>
                index.at(context) === id ? index.at(parent[context]) : NO_FUNCTION),
            callees: this.sumBy(profile, context =>
                index.at(parent[context]) === id ? index.at(context) : NO_FUNCTION),
        };
    }
}
