/* The flame graph component of the SVG and of the page. Its host gives it a profile and a view to
 * show, and it asks the state for changes as the user acts. */
/* global BoxDescriber, CalleeTree, CallerTree, Controls, NameQuery, Plot, Search, Tooltip */
/* global boxForKey, describeShare, formatPercent, formatWeight, html, nameInUrl, shorten */
/* global zoomKey */
/* exported Viewer */

/** Stepping to a match zooms until it has this share of the width. */
const LEGIBLE_SHARE = 0.04;
/** The keys of the view that change which boxes there are. */
const TREE_KEYS = ["order", "widths", "callers"];

class Viewer {
    /**
     * @param {ViewState} state
     * @param {Profile} profile
     */
    constructor(state, profile) {
        this.state = state;
        this.settings = profile.stored.settings;
        this.profile = profile;
        /** @type {View} What is on screen. */
        this.view = {};
        /** @type {BoxTree} */
        this.tree = new CalleeTree(profile, profile.stacks.weight);
        this.focus = this.tree.root;
        /** @type {NameQuery | null} */
        this.query = null;
        /** @type {Search | null} */
        this.search = null;
        /** @type {Box | null} */
        this.hovered = null;
        /** @type {Box | null} */
        this.selected = null;
        this.pointer = {clientX: 0, clientY: 0};
        /** The id of a name whose boxes are outlined, or 0. */
        this.chosenName = 0;
        /**
         * Lets the host add to the changes that acting on a box makes.
         * @type {(changes: View, box: Box) => View}
         */
        this.amend = changes => changes;

        this.plot = new Plot(this.settings, this.scene(null));
        this.tooltip = new Tooltip();
        this.controls = new Controls(this);
        const {toolbar, notice, footer} = this.controls;
        this.element = html("div", {class: "graph"}, toolbar, html("div", {class: "over"}, notice),
            this.plot.element, footer);
        this.listen();
    }

    listen() {
        const {plot} = this;
        plot.surface.addEventListener("mousemove", event => {
            this.pointer = event;
            this.hover(plot.boxAt(event));
        });
        plot.surface.addEventListener("mouseleave", () => this.hover(null));
        // Scrolling brings another frame under a pointer that has not moved.
        plot.element.addEventListener("scroll", () => {
            if (this.hovered)
                this.hover(plot.boxAt(this.pointer));
        });
        plot.surface.addEventListener("click", event => {
            // The first click of a double-click has zoomed, so the second is over another frame.
            const box = event.detail > 1 ? null : plot.boxAt(event);
            if (box && event.shiftKey)
                this.showCallers(box);
            else if (box)
                this.zoom(box);
        });
        window.addEventListener("copy",
            event => this.copyName(/** @type {ClipboardEvent} */ (event)));
    }

    /** The width of each stack. Events have equal shares, since their units differ. */
    stackSizes() {
        const {axis, comparison, events, stacks} = this.profile;
        const {widths} = this.view;
        if (axis)
            return axis.durations;
        if (events.length === 1 && !comparison)
            return stacks.weight;
        return stacks.weight.map((weight, stack) => {
            if (!comparison)
                return weight / (events[stacks.event[stack]].cost.weight || 1);
            if (stacks.baseline[stack])
                return widths === "after" ? 0 : weight * comparison.scale;
            return widths === "before" ? 0 : weight;
        });
    }

    /** @returns {BoxTree} */
    makeTree() {
        const {profile, view} = this;
        const name = profile.findName(view.callers);
        if (name || view.order === "leaf")
            return new CallerTree(profile, this.stackSizes(), name || null);
        return new CalleeTree(profile, this.stackSizes());
    }

    startQuery() {
        const {profile, view} = this;
        if (this.query)
            this.query.cancel();
        this.query = !view.search ? null : new NameQuery(profile.stored.columns, profile.names,
            view.search, view.case === "ignore", () => {
                this.search = this.makeSearch();
                if (!this.element.hidden)
                    this.redraw();
            });
    }

    makeSearch() {
        return this.query && this.query.names ? new Search(this.tree, this.query.names) : null;
    }

    /** @param {Box} box */
    nameOf(box) {
        return box.parent ? this.profile.nameOf(box.frame) : "all";
    }

    /**
     * @param {Box} box
     * @param {Matches | null} matches
     */
    classOf(box, matches) {
        const {comparison, names, stored: {frames}} = this.profile;
        let paint = box.parent ? frames.paint[box.frame] : this.settings.rootPaint;
        let style = frames.inlined[box.frame] ? " inlined" : "";
        if (comparison) {
            paint = comparison.paint(this.tree.cost(box), this.settings);
            style += this.tree.cost(box).weight ? "" : " gone";
        }
        style += names[box.frame] === this.chosenName ? " chosen" : "";
        return `c${paint}${style}${matches && matches.frames[box.frame] ? " match" : ""}`;
    }

    /**
     * @param {Matches | null} matches
     * @returns {Scene}
     */
    scene(matches) {
        return {
            tree: this.tree,
            focus: this.focus,
            focusKey: this.view.zoom,
            icicle: this.view.shape === "icicle",
            matches,
            nameOf: box => this.nameOf(box),
            classOf: box => this.classOf(box, matches),
        };
    }

    /**
     * The element must be in the document.
     * @param {Profile} profile
     * @param {View} view
     */
    show(profile, view) {
        const [oldProfile, oldView] = [this.profile, this.view];
        /** @param {string} key */
        const differs = key => view[key] !== oldView[key];
        const needsTree = profile !== oldProfile || TREE_KEYS.some(differs);
        const needsQuery = profile.names !== oldProfile.names || ["search", "case"].some(differs);
        this.profile = profile;
        this.view = view;
        if (needsTree)
            this.tree = this.makeTree();
        if (needsQuery)
            this.startQuery();
        if (needsTree || needsQuery)
            this.search = this.makeSearch();
        if (needsTree || differs("zoom")) {
            const {box, notice} = boxForKey(this.tree, view.zoom);
            this.focus = box;
            this.controls.showNotice(this.describeEmptiness() || notice);
        }
        this.redraw();
    }

    describeEmptiness() {
        const {profile, tree, view} = this;
        if (view.callers && !(tree.order.length && profile.findName(view.callers)))
            return `${shorten(view.callers, 60)} is not in this graph.`;
        return tree.order.length ? "" : "There are no samples here.";
    }

    redraw() {
        this.selected = this.hovered = null;
        this.controls.update();
        this.plot.show(this.scene(this.search && this.search.matches));
        this.tooltip.hide();
        this.showMarks();
    }

    /**
     * The other order has other boxes, so the zoom goes. The order that is on screen keeps it.
     * @param {string} order
     */
    setOrder(order) {
        if (order !== this.view.order || this.view.callers)
            this.state.change({order, zoom: "", callers: ""});
    }

    /** @param {Box} box */
    zoom(box) {
        this.state.change(this.amend({zoom: zoomKey(this.tree, box)}, box));
    }

    /** @param {Box} box */
    showCallers(box) {
        if (box.parent)
            this.state.change(this.amend({callers: nameInUrl(this.nameOf(box)), zoom: ""}, box));
    }

    /** @param {Box} box */
    toggleCallers(box) {
        if (this.view.callers)
            this.state.change({callers: "", zoom: ""});
        else
            this.showCallers(box);
    }

    /** The box that keys and buttons act on. */
    current() {
        return this.selected || this.focus;
    }

    /** @param {1 | -1} direction */
    stepSearch(direction) {
        const match = this.search && this.search.step(direction);
        if (!match)
            return;
        let around = match;
        while (around.parent && match.size >= around.parent.size * LEGIBLE_SHARE)
            around = around.parent;
        const isLegible = around.contains(this.focus) && this.focus.contains(match);
        if (!isLegible && !this.profile.axis)
            this.state.change({zoom: zoomKey(this.tree, around)}, "search");
        this.select(match);
    }

    /** @param {Box | null} box */
    select(box) {
        this.selected = box;
        this.hovered = null;
        this.controls.update();
        this.showMarks();
        if (box)
            this.plot.scrollTo(box);
        const {left, bottom, top} = this.plot.selectionMark.getBoundingClientRect();
        this.showTooltip(box, left, (top + bottom) / 2);
    }

    /** @param {Box | null} box */
    hover(box) {
        if (box !== this.hovered) {
            this.hovered = box;
            this.showMarks();
        }
        this.showTooltip(box, this.pointer.clientX, this.pointer.clientY);
    }

    /**
     * @param {Box | null} box
     * @param {number} x
     * @param {number} y
     */
    showTooltip(box, x, y) {
        if (box)
            this.tooltip.show(box, () => new BoxDescriber(this.plot.scene, box).describe(), x, y);
        else
            this.tooltip.hide();
    }

    showMarks() {
        const {plot, profile, tree} = this;
        plot.outline(plot.hoverMark, this.hovered);
        plot.outline(plot.selectionMark, this.selected);
        plot.surface.style.cursor = this.hovered ? "pointer" : "";
        const box = this.hovered || this.current();
        const event = tree.eventOf(box);
        let details = "Click a frame to zoom. Shift+click shows its callers.";
        if (event && (box.parent || box === this.hovered)) {
            const {weight} = tree.cost(box);
            const whole = profile.comparison ? profile.comparison.wholeAfter() : event.cost.weight;
            details = `${this.settings.nameType} ${shorten(this.nameOf(box), 100)} ` +
                `(${formatWeight(weight, profile.stored.decimals, event.unit)}, ` +
                `${formatPercent(weight, whole)})`;
        }
        this.controls.details.textContent = details;
    }

    /** @param {Matches} matches */
    shareOf(matches) {
        return describeShare(this.tree, this.focus, matches);
    }

    /**
     * Brings out the frames of one entry of the legend, or with null goes back.
     * @param {LegendEntry | null} entry
     */
    spotlight(entry) {
        this.plot.element.classList.toggle("spotlight", Boolean(entry));
        if (!entry) {
            this.plot.show(this.scene(this.search && this.search.matches));
            this.showMarks();
            return;
        }
        const {paint} = this.profile.stored.frames;
        const matches = this.profile.match(frame =>
            (entry.ramps >> (paint[frame] / this.settings.shades) & 1) === 1);
        this.plot.show(this.scene(matches));
        this.controls.details.textContent =
            `Stacks with ${entry.label} frames: ${this.shareOf(matches)}`;
    }

    /** @param {ClipboardEvent} event */
    copyName(event) {
        const isOwnCopy = String(getSelection()) || !this.plot.element.clientHeight ||
            document.activeElement instanceof HTMLInputElement;
        if (isOwnCopy || !event.clipboardData)
            return;
        event.clipboardData.setData("text/plain", this.nameOf(this.hovered || this.current()));
        event.preventDefault();
    }
}
