export { budgetRefusal, budgetsOf } from './budgets.js';
