/* The cells that the page's tables share. */
/* global formatPercent, formatWeight, html, shorten, svg */
/* global withoutDirectory, withoutTemplateArguments */
/* exported baseName, changeCell, functionButton, shareCell, shortName, shownName, describeAmount */

/** A table shows this much of a name. */
const MAX_CELL_LENGTH = 400;

/** @param {string} path */
function baseName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * @param {Page} page
 * @param {string} name
 */
function shownName(page, name) {
    return shorten(page.state.view.names === "short" ? shortName(name) : name, MAX_CELL_LENGTH);
}

/**
 * Brackets that follow no letter, as in Python's "<module>" and Java's "<init>", are no template.
 * @param {string} name
 */
function shortName(name) {
    return withoutDirectory(/\w</.test(name) ? withoutTemplateArguments(name) : name);
}

/**
 * A function's name, which chooses it.
 * @param {Page} page
 * @param {number} id
 */
function functionButton(page, id) {
    const {functions, state, stored} = page;
    const name = functions.name(id);
    const button = html("button", {type: "button", class: "function", title: shorten(name, 2000)},
        svg("svg", {viewBox: "0 0 8 8"}, svg("rect",
            {class: `c${stored.frames.paint[functions.frames[id]]}`, width: 8, height: 8, rx: 2})),
        shownName(page, name));
    button.addEventListener("click", () => state.change(functions.choose(id)));
    return button;
}

/**
 * "1.25 s, 5,000 samples"
 * @param {Profile} profile
 * @param {Cost} cost
 */
function describeAmount(profile, {weight, samples}) {
    const amount = formatWeight(weight, profile.stored.decimals, profile.events[0].unit);
    const count = samples ? formatWeight(samples, 0, "samples") : amount;
    return count === amount ? amount : `${amount}, ${count}`;
}

/**
 * A share of the selection, over a bar.
 * @param {Profile} profile
 * @param {Cost} cost
 * @param {number} full The weight whose bar fills the cell.
 */
function shareCell(profile, cost, full = profile.events[0].cost.weight) {
    const whole = profile.events[0].cost.weight;
    const cell = html("td", {class: "share", title: describeAmount(profile, cost)},
        cost.weight ? formatPercent(cost.weight, whole) : "");
    cell.style.backgroundSize = `${100 * cost.weight / (full || 1)}% 70%`;
    return cell;
}

/**
 * @param {Comparison} comparison
 * @param {Cost} cost
 */
function changeCell(comparison, cost) {
    const isNoise = comparison.isNoise(cost);
    return html("td", {class: isNoise ? "number noise" : "number",
        title: `Percentage points against the rest${isNoise ? ", within noise" : ""}`},
    comparison.points(cost));
}
