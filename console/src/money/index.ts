export { exactUsd, percentOf, shareOf, usd } from './amounts.js';
export { Bar, BudgetUse, Figures, Usd } from './figures.js';
