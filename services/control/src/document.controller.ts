import { Controller, Get } from '@nestjs/common';
import { adminApiDocument } from './api/document.js';
import { DOCUMENT_ROUTE } from './gate.js';

@Controller()
export class DocumentController {
  private document?: object;

  @Get(DOCUMENT_ROUTE)
  read(): object {
    return (this.document ??= adminApiDocument());
  }
}
