/* The interactive graph: holds the view, and changes it as the user acts. */
/* global CalleeTree, CallerTree, Comparison, Controls, Plot, Search, Tooltip */
/* global boxForKey, defaultView, readView, writeView, zoomKey */
/* global describeShare, formatPercent, formatWeight, handleKey, html, shorten */
/* exported Viewer */

/** This much of a name stands for it in the URL. */
const MAX_ADDRESS_NAME_LENGTH = 1000;
/** Stepping to a match zooms until it has this share of the width. */
const LEGIBLE_SHARE = 0.04;
/** @type {(keyof View)[]} The switches that change which boxes there are. */
const TREE_SWITCHES = ["order", "samples", "widths"];

class Viewer {
    /**
     * @param {Settings} settings
     * @param {Profile} profile
     * @param {Theme} theme
     */
    constructor(settings, profile, theme) {
        this.settings = settings;
        this.profile = profile;
        this.theme = theme;
        this.comparison = settings.comparison ?
            new Comparison(settings.comparison, profile.events[0].cost) : null;
        this.defaults = defaultView(settings, profile);
        this.view = readView(this.defaults);
        this.tree = this.makeTree();
        this.focus = this.tree.root;
        this.search = this.makeSearch();
        /** @type {Box | null} */
        this.hovered = null;
        /** @type {Box | null} */
        this.selected = null;

        this.plot = new Plot(settings, this.scene(null));
        this.tooltip = new Tooltip(settings, profile, this.comparison);
        this.controls = new Controls(this);
        const {header, footer, help} = this.controls;
        this.element = html("div", {id: "viewer"}, header, this.plot.element, footer,
            this.tooltip.element, help);
    }

    /** Call it once the element is in the document. */
    start() {
        const {plot} = this;
        plot.surface.addEventListener("mousemove", event => this.hover(plot.boxAt(event), event));
        plot.surface.addEventListener("mouseleave", event => this.hover(null, event));
        plot.surface.addEventListener("click", event => {
            const box = plot.boxAt(event);
            if (box && event.shiftKey)
                this.showCallers(box);
            else if (box)
                this.zoom(box);
        });
        window.addEventListener("keydown", event => {
            if (handleKey(this, event))
                event.preventDefault();
        });
        window.addEventListener("copy",
            event => this.copyName(/** @type {ClipboardEvent} */ (event)));
        window.addEventListener("popstate", () => this.apply(readView(this.defaults)));
        window.addEventListener("resize", () => this.apply(this.view));
        this.apply(this.view);
        if (window.parent === window)
            plot.element.focus();
    }

    /** The width of each stack. Events have equal shares, since their units differ. */
    stackSizes() {
        const {events, stacks} = this.profile;
        const {comparison, view} = this;
        return stacks.weight.map((weight, stack) => {
            if (events.length > 1)
                return weight / (events[stacks.event[stack]].cost.weight || 1);
            if (!comparison)
                return weight;
            if (stacks.baseline[stack])
                return view.widths === "after" ? 0 : weight * comparison.scale;
            return view.widths === "before" ? 0 : weight;
        });
    }

    /** @returns {BoxTree} */
    makeTree() {
        const {profile, view} = this;
        const name = view.callers && profile.frames.name.find(id =>
            shorten(profile.columns.string(id), MAX_ADDRESS_NAME_LENGTH) === view.callers);
        if (name)
            return new CallerTree(profile, this.stackSizes(), name, false);
        view.callers = "";
        const inTimeOrder = profile.inTimeOrder && view.samples === "time";
        if (view.order === "leaf")
            return new CallerTree(profile, this.stackSizes(), null, inTimeOrder);
        return new CalleeTree(profile, this.stackSizes(), inTimeOrder);
    }

    makeSearch() {
        const {view} = this;
        return view.search ? new Search(this.tree, view.search, view.case === "ignore") : null;
    }

    /** @param {Box} box */
    nameOf(box) {
        return box.parent ? this.profile.text(box.frame, "name") : "all";
    }

    /**
     * @param {Box} box
     * @param {Matches | null} matches
     */
    classOf(box, matches) {
        const {comparison, profile, settings} = this;
        let paint = box.parent ? profile.frames.paint[box.frame] : settings.rootPaint;
        let style = profile.frames.inlined[box.frame] ? " inlined" : "";
        if (comparison) {
            paint = comparison.paint(this.tree.cost(box), settings.shades);
            style += this.tree.cost(box).weight ? "" : " gone";
        }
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
            icicle: this.view.shape === "icicle",
            matches,
            nameOf: box => this.nameOf(box),
            classOf: box => this.classOf(box, matches),
        };
    }

    /** @param {View} view */
    apply(view) {
        const old = this.view;
        /** @param {keyof View} key */
        const differs = key => view[key] !== old[key];
        const needsTree = TREE_SWITCHES.some(differs) || differs("callers");
        this.view = view;
        if (needsTree)
            this.tree = this.makeTree();
        if (needsTree || differs("search") || differs("case"))
            this.search = this.makeSearch();
        this.focus = boxForKey(this.tree, view.zoom);
        this.selected = this.hovered = null;
        this.theme.set(view.theme);
        this.controls.update();
        this.plot.show(this.scene(this.search && this.search.matches));
        this.tooltip.hide();
        this.showMarks();
    }

    /**
     * @param {Partial<View>} changes
     * @param {boolean} isStep Whether the browser's Back button should undo it.
     */
    change(changes, isStep) {
        this.apply({...this.view, ...changes});
        writeView(this.view, this.defaults, isStep);
    }

    /**
     * Sets one of the switches.
     * @param {keyof View} key
     * @param {string} value
     */
    choose(key, value) {
        const callers = key === "widths" ? this.view.callers : "";
        if (TREE_SWITCHES.includes(key))
            this.change({[key]: value, zoom: "", callers}, true);
        else
            this.change({[key]: value}, false);
    }

    toggleTheme() {
        this.choose("theme", this.theme.isDark() ? "light" : "dark");
    }

    /** @param {Box} box */
    zoom(box) {
        this.change({zoom: zoomKey(this.tree, box)}, true);
    }

    /** @param {Box} box */
    showCallers(box) {
        if (box.parent)
            this.change({callers: shorten(this.nameOf(box), MAX_ADDRESS_NAME_LENGTH), zoom: ""}, true);
    }

    /** @param {Box} box */
    toggleCallers(box) {
        if (this.view.callers)
            this.change({callers: "", zoom: ""}, true);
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
        if (!around.contains(this.focus) || !this.focus.contains(match))
            this.change({zoom: zoomKey(this.tree, around)}, false);
        this.select(match);
    }

    /** @param {Box | null} box */
    select(box) {
        this.selected = box;
        this.hovered = null;
        this.controls.update();
        this.showMarks();
        if (!box) {
            this.tooltip.hide();
            return;
        }
        this.plot.scrollTo(box);
        const {left, bottom, top} = this.plot.selectionMark.getBoundingClientRect();
        this.tooltip.show(this.plot.scene, box, left, (top + bottom) / 2);
    }

    /**
     * @param {Box | null} box
     * @param {MouseEvent} event
     */
    hover(box, event) {
        if (box !== this.hovered) {
            this.hovered = box;
            this.showMarks();
        }
        if (box)
            this.tooltip.show(this.plot.scene, box, event.clientX, event.clientY);
        else
            this.tooltip.hide();
    }

    showMarks() {
        const {plot, tree} = this;
        plot.outline(plot.hoverMark, this.hovered);
        plot.outline(plot.selectionMark, this.selected);
        plot.surface.style.cursor = this.hovered ? "pointer" : "";
        const box = this.hovered || this.current();
        const event = tree.eventOf(box);
        let details = "Click a frame to zoom. Shift+click shows its callers.";
        if (event && (box.parent || box === this.hovered)) {
            const {weight} = tree.cost(box);
            details = `${this.settings.nameType} ${shorten(this.nameOf(box), 100)} ` +
                `(${formatWeight(weight, this.profile.decimals, event.unit)}, ` +
                `${formatPercent(weight, event.cost.weight)})`;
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
        const matches = this.profile.match(frame =>
            (entry.ramps >> (this.profile.frames.paint[frame] / this.settings.shades) & 1) === 1);
        this.plot.show(this.scene(matches));
        this.controls.details.textContent =
            `Stacks with ${entry.label} frames: ${this.shareOf(matches)}`;
    }

    /** @param {ClipboardEvent} event */
    copyName(event) {
        const isOwnCopy = String(getSelection()) ||
            document.activeElement === this.controls.searchBox;
        if (isOwnCopy || !event.clipboardData)
            return;
        event.clipboardData.setData("text/plain", this.nameOf(this.hovered || this.current()));
        event.preventDefault();
    }
}
