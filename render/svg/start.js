/* Puts the viewer in place of the picture. This runs before the browser has parsed the picture,
 * which so is never laid out. If anything fails, the picture is shown after all. */
/* global CallTree, Columns, GRAPH_HELP, Heading, Profile, StoredProfile, ViewState, Viewer */
/* global graphDefaults, handleKey, html, listRecords, sumRecords, svg */

/** The flame graph with its heading, filling the SVG. */
class GraphWindow {
    /** @param {StoredProfile} stored */
    constructor(stored) {
        this.stored = stored;
        this.state = new ViewState(graphDefaults(stored.settings), {}, () => this.draw());
        this.profile = this.makeProfile(new CallTree(stored, this.state.view));
        const viewer = this.viewer = new Viewer(this.state, this.profile);
        this.heading = new Heading(this.state, stored.settings, GRAPH_HELP,
            () => viewer.plot.element.focus());
        const {extras, widgets} = viewer.controls;
        if (stored.hasSingleSamples) {
            extras.append(widgets.choice("samples", [
                ["time", "Time order", "Samples from left to right, as each thread's were taken"],
                ["merged", "Merged", "Equal stacks merged, in alphabetical order"],
            ]));
        }
        extras.append(widgets.frameSwitches(stored));
        this.element = html("div", {id: "viewer"}, this.heading.element, viewer.element,
            viewer.tooltip.element);
    }

    /** Call it once the element is in the document. */
    start() {
        window.addEventListener("keydown", event => {
            if (this.heading.handleKey(event) || handleKey(this.viewer, event))
                event.preventDefault();
        });
        window.addEventListener("resize", () => this.draw());
        this.draw();
        if (window.parent === window)
            this.viewer.plot.element.focus();
    }

    wantsTimeOrder() {
        const {samples, callers} = this.state.view;
        return this.stored.hasSingleSamples && samples === "time" && !callers;
    }

    /** @param {CallTree} callTree */
    makeProfile(callTree) {
        const {runs, settings: {comparison}} = this.stored;
        if (this.wantsTimeOrder())
            return new Profile(callTree, listRecords(callTree, runs), {inTimeOrder: true});
        const stacks = sumRecords(callTree, runs.filter(run => !run.thread.isBaseline),
            runs.filter(run => run.thread.isBaseline));
        return new Profile(callTree, stacks, {comparison});
    }

    draw() {
        const {profile, state: {view}} = this;
        const callTree = CallTree.forView(profile.callTree, this.stored, view);
        if (callTree !== profile.callTree || profile.inTimeOrder !== this.wantsTimeOrder())
            this.profile = this.makeProfile(callTree);
        this.heading.update();
        this.viewer.show(this.profile, view);
    }
}

/** @param {Element} root */
function startViewer(root) {
    /** @param {string} name */
    const textOf = name => root.getElementsByTagNameNS("urn:reflame", name)[0].textContent || "";
    const graph = new GraphWindow(
        new StoredProfile(new Columns(textOf("profile")), JSON.parse(textOf("settings"))));
    const frame = svg("foreignObject", {width: "100%", height: "100%"}, graph.element);
    root.append(frame);
    try {
        graph.start();
    } catch (error) {
        frame.remove();
        throw error;
    }
}

// Pasted into an HTML page, the graph stays a picture: the window is not its own.
if (document.documentElement.classList.contains("reflame")) {
    const root = document.documentElement;
    const viewBox = root.getAttribute("viewBox") || "";
    root.classList.add("live");
    root.removeAttribute("viewBox");
    try {
        startViewer(root);
    } catch (error) {
        root.classList.remove("live");
        root.setAttribute("viewBox", viewBox);
        throw error;
    }
}
